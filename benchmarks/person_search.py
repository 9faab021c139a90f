"""How often people are found when they are shrunk, darkened or have their faces blurred, and at what cost.

`python -m benchmarks.person_search [FRAMES]`
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from replab_vision.pose.extract import extract_poses
from replab_vision.video.reader import read_frames
from replab_vision.video.writer import VideoWriter
from tests.support import SHARED_DATA
from tests.support.hidden_faces import CHANGES, standing_height, write_changed
from tests.support.reference_poses import CLIPS, reference_of

_NEAR = 0.2  # of the person's height, between the middles of two poses


def changed_people(folder: Path, frames: int) -> None:
    # The search's thresholds were set on the other half.
    clips = [clip for clip in sorted(CLIPS.iterdir()) if reference_of(clip) is not None][1::2]
    for name, change in CHANGES.items():
        found, on_person = [], []
        for clip in clips:
            expected = write_changed(clip, reference_of(clip), change, folder / "changed.mp4", frames)
            poses = extract_poses(folder / "changed.mp4", alone=False)
            is_there = np.isfinite(expected).all(axis=(1, 2))
            gaps = np.linalg.norm((poses.landmarks - expected)[..., :2].mean(axis=1), axis=1)
            found.append(poses.found[is_there])
            on_person.append(gaps[is_there] < _NEAR * standing_height(expected))
        worst = min(range(len(clips)), key=lambda place: found[place].mean())
        print(
            f"{name}, {len(clips)} clips: a pose in {np.concatenate(found).mean():.1%} of frames, "
            f"on the person in {np.concatenate(on_person).mean():.1%}; "
            f"{clips[worst].stem} has {found[worst].mean():.0%}",
            flush=True,
        )


def nobody(folder: Path) -> None:
    """The empty half of a room."""
    room = [
        frame.rgb()[:, 270:] for frame in read_frames(SHARED_DATA / "quva" / "videos" / "054_stirring.mp4")
    ]
    with VideoWriter(folder / "nobody.mp4", 30) as writer:
        for picture in room + room[::-1]:
            writer.write(cv2.resize(picture, (640, 360)))
    for name, video in {"nobody": folder / "nobody.mp4", "one person": CLIPS / "squat_06.mp4"}.items():
        start = time.process_time()
        poses = extract_poses(video, alone=False)
        speed = len(poses) / (time.process_time() - start)
        print(f"{name}: {speed:.0f} frames per CPU-second, a pose in {poses.found.sum()} of {len(poses)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        changed_people(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 90)
        nobody(Path(scratch))
