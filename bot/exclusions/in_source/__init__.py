"""Edits to a test's own code, for repositories that keep no list."""
