"""Known issues written down as TOML: the ones that ship with kb, and the user's own."""
