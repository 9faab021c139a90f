import os
import threading
import time
from collections.abc import Callable


def when_parent_dies(parent: int, stop: Callable[[], None]) -> None:
    """A parent that is killed outright cannot stop its children, so they watch for it themselves."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        stop()

    threading.Thread(target=watch, daemon=True).start()
