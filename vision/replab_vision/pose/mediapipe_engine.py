"""Google's own pipeline, as the published datasets used it. It needs the `mediapipe` extra."""

from collections.abc import Iterable, Iterator

import numpy as np

from replab_core.errors import UserError
from replab_vision.pose.people import Person, Subject
from replab_vision.pose.weights import MEDIAPIPE
from replab_vision.video.frame import Frame

_NO_CHOICE = "The mediapipe engine cannot choose between people. Use the openvino engine."


class MediaPipeEngine:
    name = "mediapipe-f32"

    def __init__(self) -> None:
        try:
            from mediapipe.python.solutions.pose import Pose
        except ImportError as error:
            raise UserError(
                f"The mediapipe engine needs its package. Run: pip install {MEDIAPIPE}"
            ) from error
        self._start = Pose

    def people(self, frame: Frame, penalty: str = "") -> list[Person]:
        raise UserError(_NO_CHOICE)

    def track(
        self, frames: Iterable[Frame], subject: Subject | None = None, workers: int = 1
    ) -> Iterator[np.ndarray | None]:
        if subject:
            raise UserError(_NO_CHOICE)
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
