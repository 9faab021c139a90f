"""Turns another tool's seconds into frames, through the times at which the clip's frames are shown."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from replab_core.errors import UserError
from replab_datasets.records import ClipRecord
from replab_vision.video.limits import USUAL_RATE
lazy from replab_vision.video.reader import read_frames

# A frame's time may have been rounded down, to hundredths of a second at the coarsest.
ROUNDING_SECONDS = 0.0051
# Players disagree on where a video ends, for one because its sound can run on.
OVERRUN_SECONDS = 0.5


@dataclass(frozen=True)
class Clock:
    times: np.ndarray  # (frames,) seconds from the first frame
    step: float  # the usual time from one frame to the next

    @classmethod
    def of(cls, clip: ClipRecord) -> Self:
        times = clip.poses().timestamps if clip.poses else None
        if times is None or not len(times):
            if clip.video is None:
                raise UserError(f"{clip.name} has no video, so its seconds cannot be turned into frames.")
            times = np.array([frame.time for frame in read_frames(clip.video.path(), clip.name)])
        return cls(times, float(np.median(np.diff(times))) if len(times) > 1 else 1 / USUAL_RATE)

    @property
    def seconds(self) -> float:
        return float(self.times[-1]) + self.step

    def holds(self, seconds: float) -> bool:
        return -OVERRUN_SECONDS <= seconds <= self.seconds + OVERRUN_SECONDS

    def frame_at(self, seconds: float) -> int:
        """The one that is on the screen then."""
        begun = np.searchsorted(self.times, seconds + min(ROUNDING_SECONDS, self.step / 2), side="right")
        return max(int(begun) - 1, 0)
