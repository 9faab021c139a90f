"""Everything that a clip needs from its video, out of one pass of the decoder."""

from array import array
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from replab_core.errors import UserError
from replab_core.progress import Progress, ignore_progress
from replab_vision.flow.extract import FlowRecorder
from replab_vision.flow.sequence import Flow
from replab_vision.pose.extract import track_frames
from replab_vision.pose.sequence import PoseSequence
from replab_vision.video.frame import Frame
from replab_vision.video.limits import FASTEST_PLAYED, USUAL_RATE
from replab_vision.video.probe import probe
from replab_vision.video.reader import read_frames
from replab_vision.video.stills import to_jpeg
from replab_vision.video.thumbnails import SpriteSheet
from replab_vision.video.writer import VideoWriter, exact_rate, retime

PROXY_BOUNDS = (960, 540)
PROXY_KEY_EVERY = 8  # a seek decodes at most this many frames
_POSTER_BOUNDS = (480, 270)


@dataclass(frozen=True, eq=False)
class Prepared:
    frame_count: int
    width: int  # upright, with square pixels: the poses' space
    height: int
    rate: float  # the proxy shows frame i at time i / rate
    timestamps: np.ndarray  # (frames,) true seconds from the first frame
    proxy: Path
    poster: Path
    thumbnails: Path
    sheet: dict[str, int]  # tile_width, tile_height, columns, count, and step in frames
    poses: PoseSequence
    flow: Flow


def prepare_video(
    path: Path,
    out_dir: Path,
    *,
    shown_as: str = "",
    progress: Progress = ignore_progress,
    poses: PoseSequence | None = None,
) -> Prepared:
    """Write the proxy, poster and thumbnails into `out_dir`, and find the flow and any poses not given."""
    name = shown_as or path.name
    header = probe(path, name)
    out_dir.mkdir(parents=True, exist_ok=True)
    draft = out_dir / "draft.mp4"
    pictures = _Pictures(poster_time=header.seconds / 2)
    with closing(pictures.record(read_frames(path, name), draft)) as frames:
        if poses is None:
            poses = track_frames(frames, header.seconds, progress)
        else:
            for frame in frames:
                progress(frame.share_of(header.seconds), "Making the proxy")
    timestamps = np.array(pictures.times)
    proxy, poster, thumbnails = out_dir / "proxy.mp4", out_dir / "poster.jpg", out_dir / "thumbnails.jpg"
    try:
        if len(poses) != len(timestamps):
            raise UserError(f"{name} has {len(timestamps):,} frames, and its poses have {len(poses):,}.")
        # Headers misstate the rate of variable-rate video, so it is set once every frame has been seen.
        rate = mean_rate(timestamps)
        retime(draft, proxy, rate)
    finally:
        draft.unlink()
    geometry = pictures.poster.geometry
    poster.write_bytes(to_jpeg(pictures.poster.rgb(geometry.fitted(*_POSTER_BOUNDS)), quality=80))
    thumbnails.write_bytes(to_jpeg(pictures.sheet.pixels(), quality=70))
    return Prepared(
        frame_count=len(timestamps),
        width=geometry.width,
        height=geometry.height,
        rate=float(rate),
        timestamps=timestamps,
        proxy=proxy,
        poster=poster,
        thumbnails=thumbnails,
        sheet=pictures.sheet.layout(),
        poses=replace(poses, timestamps=timestamps),
        flow=pictures.movement.flow(),
    )


def mean_rate(timestamps: np.ndarray) -> Fraction:
    rate = (len(timestamps) - 1) / timestamps[-1] if len(timestamps) > 1 else USUAL_RATE
    return exact_rate(min(max(rate, 1), FASTEST_PLAYED))


class _Pictures:
    """What is kept of the frames as they pass."""

    poster: Frame

    def __init__(self, poster_time: float) -> None:
        self._poster_time = poster_time
        self.times = array("d")
        self.sheet = SpriteSheet()
        self.movement = FlowRecorder()

    def record(self, frames: Generator[Frame], proxy: Path) -> Generator[Frame]:
        writer = VideoWriter(proxy, USUAL_RATE, crf=25, key_every=PROXY_KEY_EVERY, preset="superfast")
        with closing(frames), writer:
            for frame in frames:
                writer.write(frame.yuv(frame.geometry.fitted(*PROXY_BOUNDS)))
                self.sheet.offer(frame)
                self.movement.offer(frame)
                self.times.append(frame.time)
                if frame.time <= self._poster_time:
                    self.poster = frame
                yield frame
