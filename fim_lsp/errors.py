"""The one kind of failure that users are shown."""


class UserError(Exception):
    """Its message names the cause and the cure, and holds none of the user's code."""
