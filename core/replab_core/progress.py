"""How long work tells its caller where it is, be that a job's row or a terminal's progress bar."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and a few words on the current step."""


def ignore_progress(done: float, step: str) -> None:
    pass


def within(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one stage that takes up `start` to `end` of the whole."""
    return lambda done, step: progress(start + done * (end - start), step)
