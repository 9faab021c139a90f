"""The baseline for poses: MediaPipe at its defaults in an OpenCV loop, as the published datasets were made.

It runs in MediaPipe's own environment: `python mediapipe_loop.py VIDEO…` prints a line of JSON for each
video. Importing is not in the times that it prints.
"""

import argparse
import json
import time
from pathlib import Path

import cv2
import mediapipe
import numpy as np


def find_poses(path: str) -> list[list[tuple[float, float, float]] | None]:
    capture = cv2.VideoCapture(path)
    poses = []
    with mediapipe.solutions.pose.Pose() as pose:
        while (picture := capture.read()[1]) is not None:
            found = pose.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).pose_landmarks
            poses.append(found and [(point.x, point.y, point.z) for point in found.landmark])
    return poses


def save_poses(poses: list[list[tuple[float, float, float]] | None], video: str, folder: Path) -> None:
    """In pixels, as `replab poses` writes them."""
    capture = cv2.VideoCapture(video)
    width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    shares = np.array([pose or np.full((33, 3), np.nan) for pose in poses])
    np.save(folder / f"{Path(video).stem}.npy", shares * (width, height, width))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("videos", nargs="+")
    parser.add_argument("--out", type=Path, help="a folder for the landmarks")
    given = parser.parse_args()
    for video in given.videos:
        start = time.process_time()
        found = find_poses(video)
        print(json.dumps({"frames": len(found), "cpu_seconds": time.process_time() - start}))
        if given.out:
            save_poses(found, video, given.out)
