"""The demo's figure doing known numbers of repetitions, for the counter's tests."""

from itertools import pairwise

import numpy as np

from replab_datasets.demo.clips import EXERCISES
from replab_datasets.demo.figure import Stance, as_seen, landmarks
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.pose.skeleton import JOINT, JOINT_NAMES

STANCES = {name: exercise[:2] for name, exercise in EXERCISES.items()} | {
    "bow": (Stance(arm_out=80), Stance(lean=75, arm_out=80)),
}


def seen(points, turn=40, seed=0):
    """Through a camera, with a little of a tracker's jitter."""
    pixels = as_seen(points, turn, 140, np.array([240, 340]))
    jitter = np.random.default_rng(seed).normal(0, 0.5, pixels.shape)
    return PoseSequence((pixels + jitter).astype(np.float32), PoseSpace.PIXELS)


def exercise(action, count, period=40, turn=40, wait=20):
    """The poses, and the cycles in them."""
    bounds = [wait + period * number for number in range(count + 1)]
    depth = np.pad((1 - np.cos(np.arange(count * period) * 2 * np.pi / period)) / 2, wait)
    return seen(landmarks(*STANCES[action], depth), turn, seed=count), tuple(pairwise(bounds))


def labelled(action, count, **options):
    poses, cycles = exercise(action, count, **options)
    labels = Labels(cycles=cycles)
    return ClipRecord(Split.TRAIN, f"{action}{count}.mp4", action=action, labels=labels, poses=lambda: poses)


def walk(turn, metres_a_step):
    """Ten strides, with the arms swinging against the legs."""
    swing = (1 + np.sin(np.arange(300) * 2 * np.pi / 30)) / 2
    behind, ahead = Stance(0, -15, -35, arm_forward=20), Stance(0, 25, 10, arm_forward=-20)
    left, right = (landmarks(behind, ahead, each) for each in (swing, 1 - swing))
    left, right = (each - each[:, [JOINT["left_hip"]]] * (0, 1, 0) for each in (left, right))
    points = np.where(np.array([name.startswith("right") for name in JOINT_NAMES])[:, None], right, left)
    points[..., 2] -= np.arange(300)[:, None] * metres_a_step / 15
    return seen(points, turn)
