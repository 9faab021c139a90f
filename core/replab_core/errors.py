"""Failures that are meant for people."""


class UserError(Exception):
    """Something a person can fix. Pages, the API, commands and jobs show the message as it is."""


class Conflict(UserError):
    """The request would overwrite something that its sender has not seen."""
