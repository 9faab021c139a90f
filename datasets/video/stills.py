"""Frames as JPEG."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from datasets.video.reader import read_frames
from jobs.errors import UserError


def to_jpeg(rgb: np.ndarray, quality: int = 92) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def export_frames(path: Path, numbers: Iterable[int], shown_as: str = "") -> Iterator[tuple[int, bytes]]:
    """(frame number, upright full-size JPEG) in rising order. It counts frames and never seeks by time."""
    wanted = set(numbers)
    if not wanted:
        return
    with closing(read_frames(path, shown_as)) as frames:
        for frame in frames:
            if frame.index in wanted:
                yield frame.index, to_jpeg(frame.rgb())
                wanted.remove(frame.index)
                if not wanted:
                    return
    raise UserError(f"{shown_as or path.name} has no frame {min(wanted)}; its last is {frame.index}.")
