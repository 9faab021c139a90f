"""Cadence alone: `python -m benchmarks.cadence [hour] [speed] [copies] [poses] [rest]`"""

import io
import os
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from benchmarks.changed_videos import NO_COUNT, SAME_COUNT, pictures_of, write_roughly
from benchmarks.looped_video import RATE, repeat, write_loop
from benchmarks.running import run_parts
from replab_core.errors import UserError
from replab_datasets.formats.reading.reader import read
from replab_ml.methods.cadence.rhythm import find_rhythm
from replab_ml.metrics import Cycle, cycle_f1, score
from replab_ml.motion.pixels import Movement, clearest
from replab_ml.motion.repeats import find_the_rest
from replab_vision.flow.extract import extract_flow
from replab_vision.pose.extract import extract_poses
from replab_vision.video.prepare import prepare_video
from replab_vision.video.reader import read_frames
from tests.support import SHARED_DATA

QUVA = SHARED_DATA / "quva"
JUGGLING = "v_SoccerJuggling_g23_c01"


def quva_bounds() -> dict[Path, list[int]]:
    videos = sorted((QUVA / "videos").iterdir())
    return {video: [0, *np.load(QUVA / "annotations" / f"{video.stem}.npy").tolist()] for video in videos}


def count_of(video: Path) -> int:
    return len(find_rhythm(extract_flow(video)).repetitions)


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def speed(folder: Path) -> None:
    frames = 30 * RATE
    video = repeat(write_loop(folder / "loop.mp4", (640, 360)), folder / "360p.mp4", frames)
    print(f"{frames / cpu_seconds(lambda: count_of(video)):,.0f} frames per CPU-second at 360p (target 600)")
    prepare_video(folder / "loop.mp4", folder / "warm-up")
    preparing = cpu_seconds(lambda: prepare_video(video, folder / "prepared"))
    decoding = cpu_seconds(lambda: sum(1 for _ in read_frames(video)))
    flow = cpu_seconds(lambda: extract_flow(video)) - decoding
    print(f"Flow adds {flow / (preparing - flow):.0%} to the CPU time of preparing a clip (target 20%)")


def hour(folder: Path) -> None:
    loop = write_loop(folder / "loop.mp4", (640, 360))
    for minutes in (6, 60):
        video = repeat(loop, folder / "long.mp4", minutes * 60 * RATE)
        command = [sys.executable, "-m", "replab", "count", "--model", "cadence", "--csv", str(video)]
        usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)[2]
        seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        print(f"{minutes} minutes: {seconds:.0f} CPU-seconds, {megabytes:.0f} MB")


def copies(folder: Path) -> None:
    clips = quva_bounds()
    counts: dict[str, list[int]] = {"as published": [count_of(video) for video in clips]}
    for seed, video in enumerate(clips):
        pictures = pictures_of(video)
        for title, change in (SAME_COUNT | NO_COUNT).items():
            copy = write_roughly(folder / "copy.mp4", change(pictures, np.random.default_rng(seed)))
            counts.setdefault(title, []).append(count_of(copy))
    for title, answers in counts.items():
        if title in NO_COUNT:
            print(f"{title}: {np.count_nonzero(answers)} of {len(answers)} do not count 0")
        else:
            result = score(answers, [len(bounds) - 1 for bounds in clips.values()])
            print(f"{title}: MAE {result.mae:.3f}, OBO {result.obo:.3f}")


def poses(folder: Path) -> None:
    for name in ("countix-fitness-pose", "repcount-pose"):
        counts, true = [], []
        for clip in read(SHARED_DATA / name).collection.clips:
            if clip.poses and clip.labels and clip.labels.count and clip.poses().found.any():
                counts.append(len(find_rhythm(joints=clip.poses().landmarks[..., :2]).repetitions))
                true.append(clip.labels.count)
        result = score(counts, true)
        print(f"{name}: {result.clips} clips, MAE {result.mae:.3f}, OBO {result.obo:.3f}")


def found_from_each(video: Path, bounds: list[int]) -> tuple[list[list[Cycle]], list[Cycle]]:
    """What the workbench finds from each published cycle in turn, and the published cycles."""
    movement = clearest(extract_poses(video), extract_flow(video))
    cycles = list(pairwise(min(bound, len(movement) - 1) for bound in bounds))
    return [found_from(movement, cycle) for cycle in cycles], cycles


def found_from(movement: Movement, cycle: Cycle) -> list[Cycle]:
    try:
        return [(each.start, each.end) for each in find_the_rest(movement, cycle=cycle)]
    except UserError:
        return [cycle]


def rest(folder: Path) -> None:
    scores = []
    for video, bounds in quva_bounds().items():
        found, cycles = found_from_each(video, bounds)
        others = [
            [each for each in some if each != marked] for some, marked in zip(found, cycles, strict=True)
        ]
        true = [[each for each in cycles if each != marked] for marked in cycles]
        scores.append(cycle_f1(others, true).f1)
    print(f"Find the rest on QUVA: F1 {np.mean(scores):.3f} (target 0.85), without the marked cycles")
    with zipfile.ZipFile(SHARED_DATA / "ucfrep" / "ucf526_annotations.zip") as archive:
        data = archive.read(next(name for name in archive.namelist() if JUGGLING in name))
    bounds = loadmat(io.BytesIO(data), simplify_cells=True)["label"]["temporal_bound"].astype(int) - 1
    found, _ = found_from_each(SHARED_DATA / "clips" / f"{JUGGLING}.avi", bounds.tolist())
    print(f"{JUGGLING}, from each of its 12 cycles: {[len(each) for each in found]}")


# `hour` is first, since a process's peak memory starts at that of the one that started it.
PARTS = {"hour": hour, "speed": speed, "copies": copies, "poses": poses, "rest": rest}

if __name__ == "__main__":
    run_parts(PARTS)
