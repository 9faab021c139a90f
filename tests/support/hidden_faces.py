"""Real people, changed so that a face detector misses them. Each change takes a picture and its landmarks."""

from itertools import islice

import cv2
import numpy as np

from replab_vision.pose.skeleton import JOINT
from replab_vision.video.reader import read_frames
from replab_vision.video.writer import VideoWriter

GREY_FRAME = (960, 540)
_FACE = slice(0, JOINT["left_shoulder"])
_CHAIN = ("ear", "shoulder", "hip", "knee", "ankle")


def standing_height(landmarks):
    """Of the person in (frames, 33, 3) landmarks, as if they stood straight."""
    chain = landmarks[:, [JOINT[f"left_{part}"] for part in _CHAIN], :2]
    return 1.12 * np.nanpercentile(np.linalg.norm(np.diff(chain, axis=1), axis=2).sum(axis=1), 75)


def shrunk(rgb, pose, height):
    """To a quarter of the height of a grey frame, off its middle."""
    scale = min(GREY_FRAME[1] / 4 / height, 1)
    small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small = small[: GREY_FRAME[1], : GREY_FRAME[0]]
    left, top = (GREY_FRAME[0] - small.shape[1]) // 3, (GREY_FRAME[1] - small.shape[0]) * 3 // 5
    frame = np.full((*GREY_FRAME[::-1], 3), 128, np.uint8)
    frame[top : top + small.shape[0], left : left + small.shape[1]] = small
    return frame, pose * scale + (left, top, 0)


def darkened(rgb, pose, height):
    return cv2.convertScaleAbs(rgb, alpha=0.15), pose


def blurred(rgb, pose, height):
    """The whole head, beyond recognition."""
    if np.isnan(pose).any():
        return rgb, pose
    radius = max(round(0.09 * height), 2)
    mask = cv2.circle(
        np.zeros(rgb.shape[:2], np.uint8), pose[_FACE, :2].mean(axis=0).astype(int), radius, 1, -1
    )
    return cv2.copyTo(cv2.blur(rgb, (radius, radius)), mask, rgb.copy()), pose


CHANGES = {"shrunk": shrunk, "darkened": darkened, "blurred": blurred}


def write_changed(clip, landmarks, change, path, frames=None):
    """Write the changed clip, and return where its landmarks then are."""
    height, moved = standing_height(landmarks), []
    with VideoWriter(path, 30, crf=23, preset="ultrafast") as writer:
        for frame, pose in zip(islice(read_frames(clip), frames), landmarks, strict=False):
            picture, pose = change(frame.rgb(), pose, height)
            writer.write(picture)
            moved.append(pose)
    return np.array(moved)
