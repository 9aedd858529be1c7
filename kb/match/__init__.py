"""Deciding whether two errors are the same problem."""
