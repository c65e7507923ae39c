"""Marks and skip lists in YAML."""
