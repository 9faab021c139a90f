"""Memory and time to prepare a long 1080p video and a short one: `python -m benchmarks.prepare [MINUTES]`"""

import os
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

from benchmarks.looped_video import LOOP_FRAMES, RATE, repeat, write_loop
from replab_vision.video.errors import BadVideo
from replab_vision.video.limits import MAX_SECONDS
from replab_vision.video.probe import probe

_PREPARE = (
    "import sys, pathlib; from replab_vision.video.prepare import prepare_video; "
    "prepare_video(*map(pathlib.Path, sys.argv[1:]))"
)


def measure(video: Path, frames: int) -> str:
    start = time.perf_counter()
    arguments = [sys.executable, "-c", _PREPARE, str(video), str(video.with_suffix(""))]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, arguments, os.environ), 0)
    if status:
        raise SystemExit(f"Preparing ended with status {status}.")
    return (
        f"{frames:,} frames: peak memory {usage.ru_maxrss / 1024:.0f} MB, "
        f"{usage.ru_utime + usage.ru_stime:.0f} CPU-seconds, {time.perf_counter() - start:.0f} s"
    )


def main(minutes: float = 10) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        loop = write_loop(folder / "loop.mp4", (1920, 1080))
        too_long = repeat(loop, folder / "too-long.mp4", LOOP_FRAMES, Fraction(100, MAX_SECONDS))
        start = time.perf_counter()
        try:
            probe(too_long)
        except BadVideo as error:
            print(f"Refused in {time.perf_counter() - start:.3f} s: {error}")
        print(measure(loop, LOOP_FRAMES), flush=True)
        frames = round(minutes * 60 * RATE)
        print(measure(repeat(loop, folder / "long.mp4", frames), frames))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
