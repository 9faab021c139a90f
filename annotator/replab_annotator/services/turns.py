"""Transactions for the writes that a whole team makes at once."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.db import connection, transaction


@contextmanager
def atomic_in_turn() -> Iterator[None]:
    """A transaction for which SQLite's writers queue on a file lock.

    Left alone they poll ever more slowly, so an unlucky one waits for seconds. The lock wakes the next at
    once. It only orders the writers: correctness rests on the transaction.
    """
    with ExitStack() as held:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            turn = held.enter_context(Path(f"{connection.settings_dict['NAME']}-turn").open("a"))
            fcntl.flock(turn, fcntl.LOCK_EX)
        with transaction.atomic():
            yield
