"""What a fix is, where else to look for one, and whether it applies to the versions at hand."""
