"""`replab count` as users run it: `python -m benchmarks.count [speed] [videos] [workouts] [rates]`"""

import csv
import json
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.changed_videos import pictures_of, write_roughly
from benchmarks.looped_video import RATE, repeat, write_loop
from benchmarks.running import run_parts
from benchmarks.workouts import CLIPS, SETS, workouts
from replab_datasets.actions import STANDARD_ACTIONS, names_by_spelling, spelling_key
from replab_ml.metrics import score
from tests.support import ROOT, SHARED_DATA
from tests.support.mediapipe_environment import mediapipe_loop

TEN_SECONDS = ("jumping_jack_01.mp4", "push_up_07.mp4")
COUNT = (sys.executable, "-m", "replab", "count", "--json")
ROUNDS = 3
QUVA = SHARED_DATA / "quva"
QUVA_EXERCISES = ("pommel", "weights_floor", "020_fitness", "core_strength")
"""Videos of the ten actions, or of a floor press, which may fairly be called a bench press."""


def run(*command: object) -> tuple[np.ndarray, str]:
    """A whole process's wall and CPU seconds, and what it printed."""
    before = os.times()
    done = subprocess.run(list(map(str, command)), cwd=ROOT, check=True, capture_output=True, text=True)
    spent = np.subtract(os.times(), before)
    return np.array([spent[4], spent[2] + spent[3]]), done.stdout


def counted(*files: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in run(*COUNT, *files)[1].splitlines()]


def scored(answers: list[dict[str, Any]], true: list[int]) -> str:
    result = score([answer["count"] for answer in answers], true)
    return f"{result.clips} videos, MAE {result.mae:.3f}, OBO {result.obo:.3f}"


def speed(folder: Path) -> None:
    run(*COUNT, CLIPS / TEN_SECONDS[0])  # the first run ever fetches and compiles the pose networks
    long = repeat(
        write_loop(folder / "loop.mp4", (1280, 720)), folder / "80_seconds.mp4", 80 * RATE, Fraction(RATE)
    )
    for video, rounds, target in [*((CLIPS / name, ROUNDS, 4) for name in TEN_SECONDS), (long, 1, 7)]:
        times = [[run(*command, video)[0] for command in (COUNT, mediapipe_loop())] for _ in range(rounds)]
        ours, theirs = np.median(times, axis=0)
        wall, cpu = theirs / ours
        print(
            f"{video.name}: {ours[0]:.2f} s against {theirs[0]:.2f} s, {wall:.2f}× (target {target}×); "
            f"CPU {ours[1]:.2f} s against {theirs[1]:.2f} s, {cpu:.2f}×"
        )


def videos(folder: Path) -> None:
    quva = sorted((QUVA / "videos").iterdir())
    answers = counted(*quva)
    print(
        "QUVA:", scored(answers, [len(np.load(QUVA / "annotations" / f"{each.stem}.npy")) for each in quva])
    )
    others = [each for each in answers if not any(word in each["file"] for word in QUVA_EXERCISES)]
    with (SHARED_DATA / "clips.csv").open() as table:
        rows = list(csv.DictReader(table))
    names, exercises = names_by_spelling(STANDARD_ACTIONS), []
    for row, answer in zip(rows, counted(*(CLIPS / row["file"] for row in rows)), strict=True):
        if action := names.get(spelling_key(row["action"])):
            exercises.append((answer, int(row["count"]), action))
        elif not row["file"].startswith("quva"):
            others.append(answer)
    right = sum(answer["action"] == action for answer, _, action in exercises)
    unknown = sum(answer["action"] == "unknown" for answer, _, _ in exercises)
    figures = scored([answer for answer, _, _ in exercises], [count for _, count, _ in exercises])
    print(f"The ten actions: {figures}; {right} named rightly, {unknown} unknown")
    named = [Path(each["file"]).stem for each in others if each["action"] != "unknown"]
    print(f"Other actions given an exercise's name: {len(named)} of {len(others)} {named}")


def joined_workouts(folder: Path) -> None:
    for workout in workouts(folder, 8):
        sets = [(each["action"], each["count"]) for each in counted(workout.video)[0]["sets"]]
        is_right = len(sets) == len(workout.sets) and all(
            action == true_action and abs(count - true_count) <= 1
            for (action, count), (true_action, true_count) in zip(sets, workout.sets, strict=True)
        )
        print(
            f"{workout.video.stem}: right" if is_right else f"{workout.video.stem}: {sets} for {workout.sets}"
        )


def rates(folder: Path) -> None:
    """Every copy claims 30 frames a second, so only the movement tells its tempo."""
    copies: dict[str, list[Path]] = {}
    for name in SETS:
        pictures = pictures_of(CLIPS / name)
        slowed = [picture for picture in pictures for _ in range(4)]
        for title, copy in {
            "Every frame": pictures,
            "Every third": pictures[::3],
            "Each four times": slowed,
        }.items():
            copies.setdefault(title, []).append(write_roughly(folder / f"{title} {name}", copy))
    for title, files in copies.items():
        print(f"{title}: {scored(counted(*files), [count for _, count in SETS.values()])}")


PARTS = {"speed": speed, "videos": videos, "workouts": joined_workouts, "rates": rates}

if __name__ == "__main__":
    run_parts(PARTS)
