"""`replab poses` on a batch of clips, as a whole process, on one core and on two. It needs a quiet machine.

`python -m benchmarks.pose_cores [CLIPS]`
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import ROOT
from tests.support.reference_poses import CLIPS


def wall_seconds(clips: list[Path], cores: list[int]) -> float:
    os.sched_setaffinity(0, cores)
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        command = [sys.executable, "-m", "replab", "poses", *clips, "--out", out]
        subprocess.run(command, cwd=ROOT, capture_output=True, check=True)
        return time.perf_counter() - start


def main(count: int = 24) -> None:
    clips, cores = sorted(CLIPS.iterdir())[:count], sorted(os.sched_getaffinity(0))[:2]
    wall_seconds([CLIPS / "push_up_08.mov"], cores)  # so that the networks are in the cache
    one, two = wall_seconds(clips, cores[:1]), wall_seconds(clips, cores)
    print(f"{len(clips)} clips: {one:.1f} s on 1 core, {two:.1f} s on {len(cores)}: {one / two:.2f}×")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
