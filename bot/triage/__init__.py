"""Advice on new issues, the comment that carries it, and a replay of how it would have done."""
