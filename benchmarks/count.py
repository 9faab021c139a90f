"""`replab count` on 10-second clips beside MediaPipe's pose loop, and its counts of real videos."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from replab_datasets.actions import STANDARD_ACTIONS, names_by_spelling, spelling_key
from replab_ml.metrics import score
from tests.support import ROOT, SHARED_DATA
from tests.support.mediapipe_environment import mediapipe_python

CLIPS = SHARED_DATA / "clips"
TEN_SECONDS = ("jumping_jack_01.mp4", "push_up_07.mp4", "squat_04.mp4")
COUNT = (sys.executable, "-m", "replab", "count", "--json")
ROUNDS = 3


def run(*command: object) -> tuple[np.ndarray, str]:
    """A whole process's wall and CPU seconds, and what it printed."""
    before = os.times()
    done = subprocess.run(list(map(str, command)), cwd=ROOT, check=True, capture_output=True, text=True)
    spent = np.subtract(os.times(), before)
    return np.array([spent[4], spent[2] + spent[3]]), done.stdout


def time_whole_processes() -> None:
    baseline = (mediapipe_python(), "-m", "benchmarks.mediapipe_loop")
    run(*COUNT, CLIPS / TEN_SECONDS[0])  # the first run ever fetches and compiles the pose networks
    for name in TEN_SECONDS:
        rounds = [[run(*command, CLIPS / name)[0] for command in (COUNT, baseline)] for _ in range(ROUNDS)]
        ours, theirs = np.median(rounds, axis=0)
        wall, cpu = theirs / ours
        print(
            f"{name}: {ours[0]:.2f} s against {theirs[0]:.2f} s, {wall:.2f}× as fast (target 2×); "
            f"CPU {ours[1]:.2f} s against {theirs[1]:.2f} s, {cpu:.2f}×"
        )


def time_pose_files() -> None:
    poses = np.load(SHARED_DATA / "reference-landmarks" / "squat_06.npy")
    with tempfile.TemporaryDirectory() as folder:
        for repeats in (1, 300):
            np.save(file := Path(folder, "poses.npy"), np.tile(poses, (repeats, 1, 1)))
            (wall, cpu), printed = run(*COUNT, file)
            count = json.loads(printed)["count"]
            print(f"{len(poses) * repeats:,} frames: {count} repetitions, {wall:.2f} s, CPU {cpu:.2f} s")


def check_real_videos() -> None:
    names = names_by_spelling(STANDARD_ACTIONS)
    with (SHARED_DATA / "clips.csv").open() as table:
        rows = list(csv.DictReader(table))
    answers = map(json.loads, run(*COUNT, *(CLIPS / row["file"] for row in rows))[1].splitlines())
    predicted, true, right = [], [], 0
    for row, answer in zip(rows, answers, strict=True):
        print(
            f"  {row['file']}: {row['count']} {row['action']}, counted {answer['count']} {answer['action']}"
        )
        if action := names.get(spelling_key(row["action"])):
            predicted.append(answer["count"])
            true.append(int(row["count"]))
            right += answer["action"] == action
    result = score(predicted, true)
    print(
        f"{result.clips} videos of the ten actions: MAE {result.mae:.3f}, OBO {result.obo:.3f} (target 0.9), "
        f"{right} actions right"
    )


if __name__ == "__main__":
    if SHARED_DATA.is_dir():
        time_whole_processes()
        time_pose_files()
        check_real_videos()
    else:
        print(f"This needs the clips in {SHARED_DATA}.")
