"""Reading CI into history."""
