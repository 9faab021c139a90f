import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For code that builds millions of values and no cycles. Python would search them over and over."""
    was_on = gc.isenabled()
    if was_on:  # or a thread could turn it off just after another turned it on, and leave it so
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
