"""Runs in MediaPipe's own Python, so it imports nothing of RepLab's.

It reads pictures, each a line with the height and width and then the RGB bytes. For each it prints a line of
JSON: every joint's x, y, z and visibility, or null.
"""

import json
import sys

import numpy as np
from mediapipe.python.solutions.pose import Pose

if __name__ == "__main__":
    pictures = sys.stdin.buffer
    with Pose() as pose:
        while size := pictures.readline():
            height, width = map(int, size.split())
            picture = np.frombuffer(pictures.read(height * width * 3), np.uint8).reshape(height, width, 3)
            found = pose.process(picture).pose_landmarks
            joints = found and [(each.x, each.y, each.z, each.visibility) for each in found.landmark]
            print(json.dumps(joints), flush=True)
