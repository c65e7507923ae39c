"""Follows a folder's CMake files as text, to learn the tests that some configuration may register. Nothing is run."""
