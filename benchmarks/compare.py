"""How long `replab compare` takes, and whether its answers are right.

Give a folder that `replab poses` wrote to use those poses in place of MediaPipe's own.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from replab_datasets.formats.reading.reader import read
from replab_ml.motion.comparison import compare
from replab_vision.pose.extract import extract_poses
from replab_vision.pose.sequence import PoseSequence
from replab_vision.video.reader import read_frames
from replab_vision.video.writer import VideoWriter
from tests.support import SHARED_DATA
from tests.support.movements import REFERENCE_POSES, perform, real_clips, repetition, retimed, with_knee_bent

# A child's peak memory starts from its parent's, so a small process in between starts the one to measure.
MEASURED = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""
KNEE_SPAN = 30  # frames
REFILMED = ("jumping_jack_01.mp4", "push_up_07.mp4", "squat_06.mp4", "stu1_40.mp4")


def run(name: str, *arguments: object) -> None:
    started = time.perf_counter()
    command = [sys.executable, "-c", MEASURED, *map(str, arguments)]
    printed = subprocess.check_output(command, env={**os.environ, "OMP_NUM_THREADS": "1"})
    seconds, megabytes = map(float, printed.split())
    print(f"{name}: {time.perf_counter() - started:.2f} s, {seconds:.2f} s of CPU, {megabytes:.0f} MB")


def time_long_clips() -> None:
    random = np.random.default_rng(0)
    for minutes, rate in ((5, 30), (5, 60), (60, 30)):
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, name) for name in ("first.npy", "second.npy")]
            for file in files:
                lengths = random.integers(1.5 * rate, 2.5 * rate + 1, minutes * 30)
                np.save(file, perform([repetition(length) for length in lengths])[0].landmarks)
            name = f"Two clips of {minutes} min at {rate} frames/s"
            run(name, "-m", "replab", "compare", *files, "--json")


def same_action_auc(clips: list[tuple[str, PoseSequence]]) -> float:
    scores: dict[bool, list[float]] = {True: [], False: []}
    for (action, poses), (other_action, other) in combinations(clips, 2):
        scores[action == other_action].append(compare(poses, other).similarity)
    same, others = scores[True], scores[False]
    print(f"  median similarity: {np.median(same):.2f} for one action, {np.median(others):.2f} for two")
    return mannwhitneyu(same, others).statistic / len(same) / len(others)


def finds_the_knee(poses: PoseSequence, side: str, speed: float) -> bool:
    """The joint is named overall, and the window in which a joint differs most has it and meets the span."""
    start = int(np.flatnonzero(poses.found)[poses.found.sum() // 2])
    result = compare(poses, retimed(with_knee_bent(poses, side, start, start + KNEE_SPAN), speed))
    worst = max(result.windows, key=lambda each: each.worst_distance)
    in_span = worst.start < start + KNEE_SPAN and worst.end > start
    return in_span and result.worst_joint == worst.worst_joint == f"{side}_knee"


def check_real_clips(folder: Path) -> None:
    clips = [(clip["action"], clip["poses"]) for clip in real_clips(folder).values()]
    for speed in (0.5, 0.75, 1, 1.5, 2):
        lowest = min(compare(poses, retimed(poses, speed)).similarity for _, poses in clips)
        knees = [finds_the_knee(poses, side, speed) for _, poses in clips for side in ("left", "right")]
        print(
            f"Against itself at {speed}×: lowest similarity {lowest:.3f} (target 0.95); "
            f"a bent knee and its span found in {sum(knees)} of {len(knees)}"
        )
    print(f"Pairs of {len(clips)} real clips: AUC {same_action_auc(clips):.3f} (target 0.85)")
    published = read(SHARED_DATA / "countix-fitness-pose").collection.clips
    loaded = [(clip.action, clip.poses()) for clip in published if clip.poses]
    unseen = [(action, poses) for action, poses in loaded if poses.found.any()]
    print(f"Pairs of {len(unseen)} Countix-Fitness-pose clips: AUC {same_action_auc(unseen):.3f}")


def check_refilmed_clips() -> None:
    """The video itself is changed and its poses found anew, so the pose model's own noise takes part."""
    for name in REFILMED:
        source = SHARED_DATA / "clips" / name
        poses, scores = extract_poses(source), []
        for speed in (0.5, 2):
            shown = np.bincount(np.arange(0, len(poses), speed).astype(int), minlength=len(poses))
            with tempfile.TemporaryDirectory() as folder:
                with VideoWriter(Path(folder, "copy.mp4"), 30) as writer:
                    for frame in read_frames(source):
                        smaller = frame.rgb(frame.geometry.fitted(400, 400))
                        for _ in range(shown[frame.index]):
                            writer.write(np.pad(smaller, [(40, 0), (120, 0), (0, 0)]))
                scores.append(compare(poses, extract_poses(Path(folder, "copy.mp4"))).similarity)
        print(f"{name} against a smaller, shifted video: {scores[0]:.3f} at 0.5×, {scores[1]:.3f} at 2×")


if __name__ == "__main__":
    time_long_clips()
    if SHARED_DATA.is_dir():
        check_real_clips(Path(sys.argv[1]) if sys.argv[1:] else REFERENCE_POSES)
        check_refilmed_clips()
    else:
        print(f"The accuracy figures need the datasets in {SHARED_DATA}.")
