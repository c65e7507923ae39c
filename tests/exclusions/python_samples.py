"""Samples for `test_laws`: skips in Python sources."""

SAMPLES = []
