"""Decoding on one core while another works on the frames."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from replab_vision.video.frame import Frame

_DEPTH = 4


@contextmanager
def read_ahead(frames: Iterator[Frame]) -> Iterator[Iterator[Frame]]:
    """The same frames and errors, drawn by a thread that starts at once and has ended on leaving."""
    ready: queue.Queue[Frame | BaseException | None] = queue.Queue(_DEPTH)
    stop = threading.Event()

    def produce() -> None:
        try:
            for frame in frames:
                ready.put(frame)
                if stop.is_set():
                    return
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    def consume() -> Iterator[Frame]:
        while (item := ready.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        yield consume()
    finally:
        stop.set()
        with suppress(queue.Empty):
            while True:
                ready.get_nowait()
        thread.join()
