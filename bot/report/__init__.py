"""The store grouped by problem, for maintainers."""
