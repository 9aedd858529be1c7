"""Turns issue threads, from GitHub or from files, into a store."""
