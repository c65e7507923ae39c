"""Carrying a merged PR to other branches."""
