"""How the command ends."""

SOLVED, PROBLEM_FAILED, REFUSED = 0, 1, 2


class RefusalError(Exception):
    """A file, a stream or an option that the command cannot use. Each argument is a message for the user."""
