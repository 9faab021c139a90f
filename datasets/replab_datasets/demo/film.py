"""Draw the figure's poses as a video."""

from pathlib import Path

import cv2
import numpy as np

from replab_datasets.demo.clips import HEIGHT, RATE, WIDTH
from replab_vision.pose.sequence import PoseSequence
from replab_vision.pose.skeleton import BONES, JOINT
from replab_vision.video.writer import VideoWriter

WALL, FLOOR, BODY, CAPTION = (222, 228, 234), (188, 194, 202), (70, 88, 112), (110, 118, 130)


def film(poses: PoseSequence, path: Path) -> None:
    room = np.full((HEIGHT, WIDTH, 3), WALL, np.uint8)
    room[int(HEIGHT * 0.88) :] = FLOOR
    cv2.putText(room, "SYNTHETIC", (12, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.5, CAPTION, 1, cv2.LINE_AA)
    torso = [JOINT[name] for name in ("left_shoulder", "right_shoulder", "right_hip", "left_hip")]
    with VideoWriter(path, RATE) as writer:
        for pose in poses.landmarks[..., :2].round().astype(np.int32):
            picture = room.copy()
            cv2.fillConvexPoly(picture, pose[torso], BODY, cv2.LINE_AA)
            cv2.polylines(picture, list(pose[np.array(BONES)]), False, BODY, 11, cv2.LINE_AA)
            head = (pose[JOINT["left_ear"]] + pose[JOINT["right_ear"]]) // 2
            cv2.circle(picture, head.tolist(), 17, BODY, cv2.FILLED, cv2.LINE_AA)
            writer.write(picture)
