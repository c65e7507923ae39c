"""Samples for `test_laws`: CMake, lit and Makefile conventions."""

SAMPLES = []
