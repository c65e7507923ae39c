"""Helps people to tell whose failure it is: known issues, outages, suspects, and the repository's state."""
