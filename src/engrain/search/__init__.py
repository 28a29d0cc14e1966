"""Finds records by keywords, meaning and context."""
