"""Tests whose definitions are commented out."""
