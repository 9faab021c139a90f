"""How people usually lie in the square that just holds them. The search starts from these."""

import numpy as np
lazy from scipy.cluster.vq import kmeans, vq

from replab_vision.pose.skeleton import JOINT, SIDES

# `fit_anchors` on the 3,812 key poses of Countix-Fitness-pose, the commonest first.
ANCHORS = np.array(
    [
        [[0.0, 0.0], [0.0, -0.57]],
        [[-0.02, -0.06], [0.55, -0.03]],
        [[0.02, -0.06], [-0.55, -0.03]],
        [[0.16, 0.19], [0.44, -0.49]],
        [[-0.17, 0.2], [-0.44, -0.49]],
    ]
)
"""(anchors, 2, 2): the hips and the top of the head, from the square's centre and as shares of its side."""


def fit_anchors(landmarks: np.ndarray, count: int = len(ANCHORS)) -> np.ndarray:
    """k-means over (poses, 33, 2 or more) real poses in pixels and their mirror images."""
    joints = landmarks[..., :2].astype(np.float64)
    low, high = joints.min(axis=1, keepdims=True), joints.max(axis=1, keepdims=True)
    joints = (joints - (low + high) / 2) / (high - low).max(axis=2, keepdims=True)
    hips, shoulders = (
        joints[:, [JOINT[f"{side}_{part}"] for side in SIDES]].mean(axis=1) for part in ("hip", "shoulder")
    )
    # BlazePose's second alignment point is along the spine, on the circle that holds the whole body.
    radius = np.linalg.norm(joints - hips[:, None], axis=2).max(axis=1, keepdims=True)
    spine = shoulders - hips
    top = hips + radius * spine / np.linalg.norm(spine, axis=1, keepdims=True)
    regions = np.hstack([hips, top])  # (poses, 4): x and y of each
    mirrored = regions * [-1, 1, -1, 1]
    regions = np.vstack([regions, mirrored])
    centres, _ = kmeans(regions, count, seed=0)
    members = np.bincount(vq(regions, centres)[0])
    return centres[np.argsort(-members, kind="stable")].reshape(-1, 2, 2)
