"""Two real clips in one picture, for following one of two people."""

from itertools import islice

import numpy as np

from replab_vision.video.reader import read_frames
from replab_vision.video.writer import VideoWriter

HEIGHT = 360


def write_side_by_side(path, left, right, *, frames=None, hide_left=range(0)):
    """It gives the x where the two meet. The shorter clip's last frame stays until the longer one ends."""
    sides = [[_scaled(frame) for frame in islice(read_frames(clip), frames)] for clip in (left, right)]
    with VideoWriter(path, 25, preset="ultrafast") as writer:
        for index in range(max(map(len, sides))):
            first, second = (side[min(index, len(side) - 1)] for side in sides)
            writer.write(np.hstack([first * (index not in hide_left), second]))
    return sides[0][0].shape[1]


def _scaled(frame):
    return frame.rgb((round(frame.geometry.width * HEIGHT / frame.geometry.height / 2) * 2, HEIGHT))


def hips_x(poses):
    return poses.landmarks[poses.found, 23:25, 0].mean(axis=1)
