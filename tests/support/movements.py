"""Movements with known answers, for the tests and benchmarks of motion analysis."""

import csv
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from replab_datasets.demo.clips import EXERCISES
from replab_datasets.demo.figure import as_seen, landmarks
from replab_vision.pose.npy import read_npy
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.pose.skeleton import JOINT, MIRRORED
from tests.support import SHARED_DATA

REFERENCE_POSES = SHARED_DATA / "reference-landmarks"


def repetition(frames=30, depth=1.0):
    return depth * (1 - np.cos(np.linspace(0, 2 * np.pi, frames, endpoint=False))) / 2


def rest(frames):
    return np.zeros(frames)


def perform(parts, action="squat", jitter=0.5):
    """The poses of repetitions and rests in turn, and each repetition's (start, end). Jitter is in pixels."""
    points = as_seen(
        landmarks(*EXERCISES[action][:2], np.concatenate([*parts, [0]])), 45, 140, np.array([240, 340])
    )
    points += np.random.default_rng(0).normal(0, jitter, points.shape)
    bounds = pairwise(np.cumsum([0, *map(len, parts)]).tolist())
    cycles = [cycle for cycle, part in zip(bounds, parts, strict=True) if part.any()]
    return PoseSequence(points, PoseSpace.PIXELS), cycles


def retimed(poses, speed):
    """Also 1.7 times the size, and somewhere else in the picture."""
    frames = np.arange(0, len(poses), speed).astype(int)
    return PoseSequence(poses.landmarks[frames] * 1.7 + np.float32([90, -40, 0]), poses.space)


def mirrored(poses):
    return replace(poses, landmarks=poses.landmarks[:, MIRRORED] * np.float32([-1, 1, 1]))


def without_poses(poses, start, end):
    points = poses.landmarks.copy()
    points[start:end] = np.nan
    return replace(poses, landmarks=points)


def with_knee_bent(poses, side, start, end, degrees=40):
    """The shin and foot turn about the knee in the picture, the way that has more room."""
    points = poses.landmarks.copy()
    flat = points[start:end, :, 0] + 1j * points[start:end, :, 1]
    below = [JOINT[f"{side}_{part}"] for part in ("ankle", "heel", "foot_index")]
    hip, knee = (flat[:, [JOINT[f"{side}_{part}"]]] for part in ("hip", "knee"))
    angle = np.angle((flat[:, below[:1]] - knee) * np.conj(hip - knee))
    turn = np.sign(angle) * (-1 if np.nanmean(np.abs(angle)) > np.pi / 2 else 1) * np.radians(degrees)
    turned = knee + (flat[:, below] - knee) * np.exp(1j * turn)
    points[start:end, below, :2] = np.stack([turned.real, turned.imag], axis=-1)
    return replace(poses, landmarks=points)


def real_clips(folder=REFERENCE_POSES):
    """Each row of clips.csv that has poses in the folder, by its stem, with those under "poses"."""
    with (SHARED_DATA / "clips.csv").open() as table:
        rows = {Path(row["file"]).stem: row for row in csv.DictReader(table)}
    files = {stem: Path(folder, f"{stem}.npy") for stem in rows}
    return {stem: {**rows[stem], "poses": read_npy(file)} for stem, file in files.items() if file.exists()}
