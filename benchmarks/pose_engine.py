"""`replab poses` against MediaPipe's loop, each as a whole process, on people that no calibration has seen.

`python -m benchmarks.pose_engine [ENGINE…]`
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from replab_vision.pose.engines import load_engine
from replab_vision.pose.networks import has_bf16
from tests.support import ROOT, SHARED_DATA
from tests.support.mediapipe_environment import mediapipe_loop
from tests.support.reference_poses import distance, excerpt

# QUVA's clips that show a person, from scenes that the calibration did not use.
HELD_OUT = ("000", "005", "024", "027", "038", "041", "052", "054", "060", "070", "072", "080")
FRAMES = 150


def cpu_seconds(*command: str | Path) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    subprocess.run(command, cwd=ROOT, capture_output=True, check=True)
    return spent() - before


def main(engines: list[str], folder: Path) -> None:
    sources = [next((SHARED_DATA / "quva" / "videos").glob(f"{number}_*")) for number in HELD_OUT]
    clips = [excerpt(source, folder / source.name, FRAMES) for source in sources]
    baseline = cpu_seconds(*mediapipe_loop(), *clips, "--out", folder)
    references = [np.load(clip.with_suffix(".npy")) for clip in clips]
    frames = sum(map(len, references))
    print(f"{len(clips)} clips, {frames:,} frames; MediaPipe: {frames / baseline:.0f} frames per CPU-second")
    for engine in engines:
        name = load_engine(engine).name  # its networks are compiled once, on first use
        out = folder / engine
        seconds = cpu_seconds(
            sys.executable, "-m", "replab", "poses", *clips, "--engine", engine, "--out", out
        )
        ours = [np.load(out / f"{clip.stem}.npy") for clip in clips]
        distances = [distance(*pair) for pair in zip(ours, references, strict=True)]
        print(
            f"{name}: {frames / seconds:.0f} frames per CPU-second, {baseline / seconds:.2f}×; "
            f"median distance {np.median(distances):.2%}; "
            f"each: {', '.join(f'{each:.1%}' for each in distances)}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(
            sys.argv[1:] or ["openvino", "openvino-f32", *(["openvino-int8-bf16"] if has_bf16() else [])],
            Path(scratch),
        )
