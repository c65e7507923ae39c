"""Samples for `test_laws`: lists whose entries are copied from a neighbour."""

SAMPLES = []
