"""Finds what will get in the bot's way in one repository, and tries its assumptions on a real GitHub."""
