"""What the audit is told of a clip, so that it opens no file."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from replab_datasets.formats.releases.snapshot import StoredClip


class Coverage(NamedTuple):
    """How much of a sequence has a pose, and its longest gap between two poses."""

    frames: int
    found: int
    gap_start: int = 0
    gap_length: int = 0

    @classmethod
    def of(cls, found: np.ndarray) -> Self:
        """From (frames,) bool. Title cards before the first pose and after the last are no gap."""
        frames = np.flatnonzero(found)
        if len(frames) < 2:
            return cls(len(found), len(frames))
        gaps = np.diff(frames) - 1
        longest = gaps.argmax()
        return cls(len(found), len(frames), int(frames[longest]) + 1, int(gaps[longest]))


@dataclass(slots=True)
class ClipFacts:
    clip: StoredClip
    frame_count: int = 0  # 0 where it is not known
    rate: float = 0  # 0 where it is not known
    coverage: Coverage | None = None
    key_pose_count: int = 0
