"""The commands that start a front end."""
