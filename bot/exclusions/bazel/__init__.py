"""Bazel: what BUILD files say, which tags CI filters out, and the edits between them."""
