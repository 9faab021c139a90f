"""Frames as JPEG."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from replab_core.errors import UserError
from replab_vision.video.damage import Damage
from replab_vision.video.frame import Frame
from replab_vision.video.geometry import Geometry
from replab_vision.video.probe import open_video
from replab_vision.video.reader import read_frames


def to_jpeg(rgb: np.ndarray, quality: int = 92) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def pick_frames(
    path: Path, numbers: Iterable[int], shown_as: str = "", *, damage: Damage | None = None
) -> Iterator[Frame]:
    """In rising order. It counts frames and never seeks by time. `damage` is as for `read_frames`."""
    wanted = set(numbers)
    if not wanted:
        return
    with closing(read_frames(path, shown_as, damage=damage)) as frames:
        for frame in frames:
            if frame.index in wanted:
                yield frame
                wanted.remove(frame.index)
                if not wanted:
                    return
    raise UserError(f"{shown_as or path.name} has no frame {min(wanted)}; its last is {frame.index}.")


def export_frames(path: Path, numbers: Iterable[int], shown_as: str = "") -> Iterator[tuple[int, bytes]]:
    """(frame number, upright full-size JPEG) in rising order."""
    return ((frame.index, to_jpeg(frame.rgb())) for frame in pick_frames(path, numbers, shown_as))


def proxy_frame(proxy: Path, index: int, width: int, height: int) -> Frame:
    """One frame at once, measured in the original's pixels. Only a proxy's times give its frame numbers."""
    with open_video(proxy) as (container, stream, header):
        assert stream.time_base
        container.seek(int((index + 0.5) / header.rate / stream.time_base), stream=stream)
        for picture in container.decode(stream):
            if picture.time is not None and round(picture.time * header.rate) == index:
                geometry = Geometry(picture.width, picture.height, width, height)
                return Frame(index, picture.time, picture, geometry)
    raise UserError(f"This clip has no frame {index}.")
