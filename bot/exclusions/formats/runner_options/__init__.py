"""Options that make a test runner leave tests out, in scripts and in the steps of CI jobs."""
