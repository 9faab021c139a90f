"""The pose engines. Each is imported only when it is loaded, so the web process never holds one."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Protocol

import numpy as np

from replab_core.errors import UserError
from replab_vision.pose.detections import DEFAULT_PENALTY
from replab_vision.pose.people import Person, Subject
from replab_vision.video.frame import Frame
lazy from replab_vision.pose.mediapipe_engine import MediaPipeEngine
lazy from replab_vision.pose.openvino_engine import OpenVinoEngine

ENGINES = ("openvino", "openvino-f32", "openvino-bf16", "openvino-int8", "openvino-int8-bf16", "mediapipe")
ENGINE_VARIABLE = "REPLAB_POSE_ENGINE"


class Engine(Protocol):
    name: str  # with its precision; stored beside the poses

    def track(
        self, frames: Iterable[Frame], subject: Subject | None = None, workers: int = 1
    ) -> Iterator[np.ndarray | None]:
        """For each frame in turn, (33, 4) x, y, z and visibility, or None. Threads may call it at once."""
        ...

    def people(self, frame: Frame, penalty: str = DEFAULT_PENALTY) -> list[Person]:
        """Everyone in one frame, from left to right."""
        ...


def load_engine(name: str = "", threads: int = 1) -> Engine:
    name = name or os.environ.get(ENGINE_VARIABLE) or ENGINES[0]
    if name not in ENGINES:
        raise UserError(f"There is no pose engine called {name}. Choose from {', '.join(ENGINES)}.")
    return _load(name, threads)


@cache
def _load(name: str, threads: int) -> Engine:
    if name == "mediapipe":
        return MediaPipeEngine()
    _, _, precision = name.partition("-")
    return OpenVinoEngine(precision, threads)
