"""The bot's decisions, as pure functions of history, settings and a clock."""
