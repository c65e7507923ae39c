"""How a subcommand says no."""


class Refused(Exception):
    """Ends a subcommand with status 1. The text names the cause and the next step."""
