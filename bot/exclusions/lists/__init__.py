"""Lists of names under a guard: one adapter for each syntax, and what they share."""
