"""`/sweep`: tries people's old entries again, and removes dead ones."""
