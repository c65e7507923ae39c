"""Text files whose lines have fields: a test, tags, an outcome, a ticket or a reason."""
