"""Decoding on one core while another works on the frames."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain

from replab_vision.video.frame import Frame

_LEAST_DEPTH = 4  # frames
_MOST_DEPTH = 32
_MOST_BYTES = 64 * 1024**2


@contextmanager
def read_ahead(frames: Iterator[Frame]) -> Iterator[Iterator[Frame]]:
    """The same frames and errors, drawn by a thread that starts at once and has ended on leaving."""
    first = next(frames, None)
    ready: queue.Queue[Frame | BaseException | None] = queue.Queue(_depth_for(first))
    stop = threading.Event()

    def produce() -> None:
        try:
            for frame in chain([first] if first else [], frames):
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
        # The thread may be waiting for room in the queue, and sees `stop` only once it has some.
        with suppress(queue.Empty):
            while True:
                ready.get_nowait()
        thread.join()


def _depth_for(frame: Frame | None) -> int:
    """Deep enough to go on decoding while the networks load, where the frames are small enough."""
    if frame is None:
        return _LEAST_DEPTH
    size = sum(plane.buffer_size for plane in frame.picture.planes)
    if frame.converted is not None:
        size += frame.converted.nbytes
    return min(max(_MOST_BYTES // size, _LEAST_DEPTH), _MOST_DEPTH)
