"""Google's own pipeline, as the published datasets used it. It needs the `mediapipe` extra."""

from collections.abc import Iterable, Iterator

import numpy as np

from datasets.pose.weights import MEDIAPIPE
from datasets.video.frame import Frame
from jobs.errors import UserError


class MediaPipeEngine:
    name = "mediapipe-f32"

    def __init__(self) -> None:
        try:
            from mediapipe.python.solutions.pose import Pose
        except ImportError as error:
            raise UserError(f"The mediapipe engine needs {MEDIAPIPE}: install replab[mediapipe].") from error
        self._start = Pose

    def track(self, frames: Iterable[Frame]) -> Iterator[np.ndarray | None]:
        with self._start() as pose:
            for frame in frames:
                found = pose.process(frame.rgb()).pose_landmarks
                if found is None:
                    yield None
                    continue
                width, height = frame.geometry.width, frame.geometry.height
                yield np.array(
                    [(p.x * width, p.y * height, p.z * width, p.visibility) for p in found.landmark]
                )
