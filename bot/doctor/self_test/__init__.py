"""Plays the bot's main job in a scratch repository, to learn whether GitHub behaves as the bot assumes."""
