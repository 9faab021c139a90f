"""The baseline for poses: MediaPipe at its defaults in an OpenCV loop, as the published datasets were made.

It runs in MediaPipe's own environment: `python -m benchmarks.mediapipe_loop VIDEO…` prints a line of JSON for
each video. Importing is not in the times that it prints.
"""

import json
import sys
import time

import cv2
import mediapipe


def find_poses(path: str) -> list[list[tuple[float, float, float]] | None]:
    capture = cv2.VideoCapture(path)
    poses = []
    with mediapipe.solutions.pose.Pose() as pose:
        while (picture := capture.read()[1]) is not None:
            found = pose.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).pose_landmarks
            poses.append(found and [(point.x, point.y, point.z) for point in found.landmark])
    return poses


if __name__ == "__main__":
    for video in sys.argv[1:]:
        start = time.process_time()
        frames = len(find_poses(video))
        print(json.dumps({"frames": frames, "cpu_seconds": time.process_time() - start}))
