"""How far our landmarks are from MediaPipe's own, on the clips in ../shared/data."""

from itertools import islice

import av
import numpy as np

from replab_vision.pose.skeleton import JOINT
from tests.support import SHARED_DATA

CLIPS = SHARED_DATA / "clips"


def reference_of(clip):
    """None for the rotated clip, which OpenCV read sideways."""
    path = SHARED_DATA / "reference-landmarks" / f"{clip.stem}.npy"
    return np.load(path) if path.exists() else None


def excerpt(clip, path, frames):
    """The clip's first frames, with not a pixel changed."""
    with av.open(clip) as source, av.open(path, "w", format="mp4") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in islice(source.demux(video=0), frames):
            packet.stream = stream
            target.mux(packet)
    return path


def distance(landmarks, reference):
    """The mean over joints and frames, in the picture's plane, as a share of each frame's torso length."""
    shoulders, hips = (
        (reference[:, JOINT[f"left_{part}"], :2] + reference[:, JOINT[f"right_{part}"], :2]) / 2
        for part in ("shoulder", "hip")
    )
    gaps = np.linalg.norm((landmarks - reference)[..., :2], axis=-1).mean(axis=1)
    return float(np.nanmean(gaps / np.linalg.norm(shoulders - hips, axis=-1)))


def agreeing_frames(landmarks, reference):
    return int((np.isnan(landmarks[:, 0, 0]) == np.isnan(reference[:, 0, 0])).sum())
