"""Variables in a test's own Makefile."""
