"""Tables of tests in Python and YAML, whose records have a field that disables them."""
