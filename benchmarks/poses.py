"""Each precision against MediaPipe's loop, on one core, decoding included: speed, landmarks and counts.

`python -m benchmarks.poses [PART_OF_A_NAME…]`
"""

import csv
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from replab_ml.counting.counter import load_counter
from replab_vision.pose import networks, weights
from replab_vision.pose.engines import load_engine
from replab_vision.pose.extract import extract_poses
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from tests.support import ROOT, SHARED_DATA
from tests.support.mediapipe_environment import mediapipe_loop
from tests.support.reference_poses import CLIPS, agreeing_frames, distance, reference_of


@dataclass
class Tally:
    frames: int = 0
    cpu_seconds: float = 0
    distances: list[float] = field(default_factory=list)
    compared: int = 0
    agreeing: int = 0
    miscounts: list[tuple[float, int]] = field(default_factory=list)  # off by, and the true count

    def score(self, poses: PoseSequence, reference: np.ndarray, count: str) -> None:
        self.distances.append(distance(poses.landmarks, reference))
        self.compared += len(reference)
        self.agreeing += agreeing_frames(poses.landmarks, reference)
        if count:
            self.miscounts.append((abs(load_counter().predict(poses).count - int(count)), int(count)))

    def line(self, baseline: Tally) -> str:
        speed = self.frames / self.cpu_seconds
        off, true = np.array(self.miscounts or [(np.nan, 1)]).T
        return (
            f"{speed:6.1f} frames per CPU-second, {speed * baseline.cpu_seconds / baseline.frames:.2f}×; "
            f"distance {np.median(self.distances):.2%}; found agrees {self.agreeing / self.compared:.1%}; "
            f"{len(self.miscounts)} counts: MAE {np.mean(off / true):.3f}, OBO {np.mean(off <= 1):.3f}"
        )


def time_baseline(clip: Path) -> dict[str, float]:
    command = [*mediapipe_loop(), clip]
    return json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)


def main(parts: list[str]) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    precisions = ["f32", "int8", *(["bf16", "int8-bf16"] if networks.has_bf16() else [])]
    baseline, tallies = Tally(), {precision: Tally() for precision in precisions}
    for precision in precisions:
        load_engine(f"openvino-{precision}")
    with (SHARED_DATA / "clips.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if any(part in row["file"] for part in parts or [""])]
    for row in rows:
        clip = CLIPS / row["file"]
        reference = reference_of(clip)
        count = "" if "uncut" in row["notes"] else row["count"]  # theirs cover only a part
        timed = time_baseline(clip)
        baseline.frames += int(timed["frames"])
        baseline.cpu_seconds += timed["cpu_seconds"]
        if reference is not None:
            baseline.score(PoseSequence(reference, PoseSpace.PIXELS), reference, count)
        for precision, tally in tallies.items():
            start = time.process_time()
            poses = extract_poses(clip, engine=f"openvino-{precision}")
            tally.cpu_seconds += time.process_time() - start
            tally.frames += len(poses)
            if reference is not None:
                # With no times, like the reference, so that only the landmarks differ.
                tally.score(PoseSequence(poses.landmarks, PoseSpace.PIXELS), reference, count)
        print(
            row["file"],
            *(f"{t.distances[-1]:.1%}" for t in tallies.values() if reference is not None),
            file=sys.stderr,
        )
    print(f"{len(rows)} clips; the default here is {networks.choose_precision('')}")
    print(f"MediaPipe {baseline.line(baseline)}")
    for precision, tally in tallies.items():
        size = len(networks.load_network(weights.LANDMARKER, precision).export_model().getvalue())
        print(f"{precision:9} {tally.line(baseline)}; compiled landmark network {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(sys.argv[1:])
