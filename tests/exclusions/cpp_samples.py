"""Samples for `test_laws`: skips in C++ sources."""

SAMPLES = []
