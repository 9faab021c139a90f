"""The demo's clips: an animated figure, so that poses and labels are exact."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from replab_datasets.demo.figure import Stance, as_seen, landmarks
from replab_datasets.labels import Labels, Mark, MarkKind, Origin
from replab_datasets.records import Split
from replab_vision.pose.sequence import PoseSequence, PoseSpace

WIDTH, HEIGHT, RATE = 480, 360, 24
_SQUATTING = Stance(lean=35, thigh_forward=85, shin_forward=-30, leg_out=10, arm_forward=35, elbow=85)
# Pose I, pose II, the frames in a repetition, and how far the figure may turn from the camera.
EXERCISES = {
    "squat": (Stance(), _SQUATTING, 30, (35, 70)),
    "jumping_jack": (Stance(), Stance(leg_out=20, arm_out=165), 22, (0, 20)),
    "front_raise": (Stance(), Stance(arm_forward=88), 32, (35, 70)),
}
# Each action's clips: the split, and whether it comes labelled.
PLAN = 3 * [(Split.TRAIN, True)] + 2 * [(Split.TEST, True)] + [(Split.TRAIN, False)]


@dataclass(frozen=True)
class DemoClip:
    name: str
    split: Split
    action: str
    poses: PoseSequence
    labels: Labels
    comes_labelled: bool


def demo_clips() -> Iterator[DemoClip]:
    random = np.random.default_rng(7)
    for action, (pose1, pose2, period, turns) in EXERCISES.items():
        for number, (split, comes_labelled) in enumerate(PLAN, 1):
            depth, labels = _repetitions(random, period)
            feet = np.array([WIDTH * random.uniform(0.42, 0.58), HEIGHT * 0.94])
            turn = random.uniform(*turns) * random.choice([-1, 1])
            points = as_seen(landmarks(pose1, pose2, depth), turn, random.uniform(130, 150), feet)
            visibility = np.ones(points.shape[:2], np.float32)
            poses = PoseSequence(
                points, PoseSpace.PIXELS, visibility, np.arange(len(depth)) / RATE, "synthetic"
            )
            yield DemoClip(f"synthetic_{action}_{number}.mp4", split, action, poses, labels, comes_labelled)


def _repetitions(random: np.random.Generator, period: int) -> tuple[np.ndarray, Labels]:
    """How far each frame is from pose I (0) towards pose II (1), and the labels of that movement."""
    count = random.integers(3, 7)
    # Even lengths put pose II exactly on a frame.
    lengths = 2 * np.round(period / 2 * random.uniform(0.85, 1.15, count)).astype(int)
    first_start = random.integers(5, 15)
    bounds = (first_start + np.cumsum([0, *lengths])).tolist()
    depth = np.zeros(bounds[-1] + 8)
    placed = [(MarkKind.END, bounds[-1])]
    for start, end in pairwise(bounds):
        depth[start:end] = (1 - np.cos(np.linspace(0, 2 * np.pi, end - start, endpoint=False))) / 2
        placed += [(MarkKind.START, start), (MarkKind.POSE1, start), (MarkKind.POSE2, (start + end) // 2)]
    return depth, Labels.from_marks(Mark(kind, frame, Origin.GENERATED) for kind, frame in placed)
