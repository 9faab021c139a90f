"""Whole workouts, joined from the shared clips with real footage of standing and walking between sets."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from replab_vision.video.reader import read_frames
from replab_vision.video.writer import VideoWriter
from tests.support import SHARED_DATA

CLIPS = SHARED_DATA / "clips"
WIDTH, HEIGHT, RATE = 640, 360, 25
SETS = {
    "squat_06.mp4": ("squat", 8),
    "push_up_07.mp4": ("push_up", 14),
    "jumping_jack_01.mp4": ("jumping_jack", 10),
    "stu1_40.mp4": ("pull_up", 8),
    "push_up_01.mp4": ("push_up", 6),
    "lunge_01.mp4": ("lunge", 5),
    "front_raise_01.mp4": ("front_raise", 4),
    "bench_press_01.mp4": ("bench_press", 3),
    "squat_05.mp4": ("squat", 3),
    "squat_04.mp4": ("squat", 3),
    "pull_up_01.mp4": ("pull_up", 7),
}
RESTS = (("squat_03.mp4", 0, 150), ("squat_01.mp4", 440, 544), ("push_up_09.mp4", 280, 361))
"""Waiting at a rack, putting a bar down, and getting up to leave."""


@dataclass(frozen=True)
class Workout:
    video: Path
    sets: list[tuple[str, int]]


def workouts(folder: Path, number: int) -> Iterator[Workout]:
    """Five sets each. A rest is real footage, a held frame, or no time at all between two actions."""
    names = list(SETS)
    pictures = {name: _pictures(name) for name in {*names, *(rest[0] for rest in RESTS)}}
    for seed in range(number):
        random = np.random.default_rng(seed)
        chosen = [
            names[place] for place in ([0, 1, 0, 2, 3] if seed == 0 else random.permutation(len(names))[:5])
        ]
        with VideoWriter(folder / f"workout{seed}.mp4", RATE, preset="ultrafast") as writer:
            for name, following in zip(chosen, [*chosen[1:], chosen[-1]], strict=True):
                rest, first, last = RESTS[random.integers(len(RESTS))]
                rests = [
                    pictures[rest][first:last] + pictures[following][:1] * RATE,
                    pictures[name][-1:] * 5 * RATE,
                ]
                if SETS[name][0] != SETS[following][0]:
                    rests.append([])
                for picture in pictures[name] + rests[random.integers(len(rests))]:
                    writer.write(cv2.imdecode(picture, cv2.IMREAD_COLOR))  # type: ignore[arg-type]
        yield Workout(folder / f"workout{seed}.mp4", [SETS[name] for name in chosen])


def _pictures(name: str) -> list[np.ndarray]:
    """On one canvas with black bars, and as JPEG to spare memory."""
    pictures = []
    for frame in read_frames(CLIPS / name):
        scale = min(WIDTH / frame.geometry.width, HEIGHT / frame.geometry.height)
        width, height = int(frame.geometry.width * scale), int(frame.geometry.height * scale)
        canvas = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        left, top = (WIDTH - width) // 2, (HEIGHT - height) // 2
        canvas[top : top + height, left : left + width] = frame.rgb((width, height))
        pictures.append(cv2.imencode(".jpg", canvas)[1])
    return pictures
