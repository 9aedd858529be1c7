"""Passing a store's threads on: as JSON Lines, or as a snapshot with vectors."""
