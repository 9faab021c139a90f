import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Turns off garbage collection, for code that builds millions of values and no reference cycles."""
    was_on = gc.isenabled()
    # A thread that found it off leaves it alone. It could otherwise undo another's `enable` for good.
    if was_on:
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
