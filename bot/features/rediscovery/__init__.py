"""Finds disables again from the bot's PRs and trackers, after the database was restored or lost."""
