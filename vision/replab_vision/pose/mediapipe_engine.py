"""Google's own pipeline, as the published datasets used it.

The last MediaPipe with that pipeline needs an older Python than RepLab does, so it runs in another process.
"""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from replab_core.errors import UserError
from replab_vision.pose.people import Person, Subject
from replab_vision.pose.weights import MEDIAPIPE
from replab_vision.video.frame import Frame

PYTHON_VARIABLE = "REPLAB_MEDIAPIPE_PYTHON"
_SCRIPT = Path(__file__).with_name("mediapipe_process.py")
_NO_CHOICE = "The mediapipe engine cannot choose between people. Use the openvino engine."
_SET_UP = (
    f"Make an environment with Python 3.12 or older, run pip install {MEDIAPIPE} in it, "
    f"and set {PYTHON_VARIABLE} to its python."
)


class MediaPipeEngine:
    name = "mediapipe-f32"

    def __init__(self) -> None:
        python = shutil.which(os.environ.get(PYTHON_VARIABLE, ""))
        if python is None:
            raise UserError(f"The mediapipe engine needs a Python of its own. {_SET_UP}")
        self._command = [python, "-I", str(_SCRIPT)]
        trial = subprocess.run(self._command, input="", capture_output=True, text=True, check=False)
        if trial.returncode:
            raise UserError(f"MediaPipe does not start in {python}: {_last_line(trial.stderr)}. {_SET_UP}")

    def people(self, frame: Frame, penalty: str = "") -> list[Person]:
        raise UserError(_NO_CHOICE)

    def track(
        self, frames: Iterable[Frame], subject: Subject | None = None, workers: int = 1
    ) -> Iterator[np.ndarray | None]:
        if subject:
            raise UserError(_NO_CHOICE)
        with (
            tempfile.TemporaryFile("w+") as log,
            subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
            ) as process,
        ):
            for frame in frames:
                if not (answer := _ask(process, frame.rgb())):
                    process.communicate()  # drops the unsent bytes, which would raise an error on closing
                    log.seek(0)
                    raise UserError(f"MediaPipe stopped at frame {frame.index}: {_last_line(log.read())}")
                joints = json.loads(answer)
                width, height = frame.geometry.width, frame.geometry.height
                yield None if joints is None else np.array(joints) * (width, height, width, 1)


def _ask(process: subprocess.Popen[bytes], picture: np.ndarray) -> bytes:
    """Empty if the process has ended."""
    assert process.stdin and process.stdout
    with suppress(BrokenPipeError):
        process.stdin.write(b"%d %d\n" % picture.shape[:2] + picture.tobytes())
        process.stdin.flush()
    return process.stdout.readline()


def _last_line(log: str) -> str:
    return log.strip().rpartition("\n")[2]
