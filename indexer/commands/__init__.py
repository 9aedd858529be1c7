"""The commands that write to the store."""
