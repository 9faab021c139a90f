"""H.264 in an mp4 that a browser can start before it has all of it."""

from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import numpy as np
from av.video.reformatter import ColorRange

from replab_vision.video.frame import COLOUR_TAGS, to_yuv420

COPY_CRF = 17  # for a copy that takes the place of its original
_TICKS_PER_SECOND = 90_000
# The bytes depend on it, and files are stored by their hash, so it does not follow the machine's cores.
_ENCODER_THREADS = 4
_FAST_START = {"movflags": "+faststart"}


class VideoWriter:
    """Use as a context manager. The first picture sets the size; a failure leaves no file behind."""

    def __init__(
        self,
        path: Path,
        rate: float,
        *,
        crf: int = 20,
        key_every: int = 60,
        preset: str = "veryfast",
        threaded: bool = False,
    ) -> None:
        """`threaded` encodes on other cores, for a caller that has no other use for them."""
        self._path = path
        self._threads = _ENCODER_THREADS if threaded else 1
        self._rate = exact_rate(rate)
        self._options = {"crf": str(crf), "g": str(key_every), "bf": "0", "preset": preset}
        self._container = av.open(f"file:{path}", "w", format="mp4", container_options=_FAST_START)
        self._stream: av.VideoStream | None = None
        self._count = 0

    def write(self, picture: np.ndarray | av.VideoFrame, time: float | None = None) -> None:
        """Add (height, width, 3) uint8 RGB or `Frame.yuv()`. Give `time` for every frame or for none."""
        if isinstance(picture, np.ndarray):
            height, width = picture.shape[:2]
            rgb = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            picture = to_yuv420(rgb, width + width % 2, height + height % 2)
        unit = 1 / self._rate if time is None else Fraction(1, _TICKS_PER_SECOND)
        self._stream = self._stream or self._add_stream(picture, unit)
        picture.time_base = unit
        picture.pts = self._count if time is None else round(time / unit)
        self._container.mux(self._stream.encode(picture))
        self._count += 1

    def _add_stream(self, first: av.VideoFrame, unit: Fraction) -> av.VideoStream:
        stream = self._container.add_stream("libx264", self._rate, self._options)
        assert isinstance(stream, av.VideoStream)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = first.width, first.height, "yuv420p"
        context.time_base = unit
        context.color_range = ColorRange.MPEG
        context.thread_count = self._threads
        if self._threads > 1:
            context.thread_type = "FRAME"  # so that `write` does not wait for its picture to be encoded
        for tag in COLOUR_TAGS:
            setattr(context, tag, getattr(first, tag))
        return stream

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        finished = False
        try:
            with self._container:
                if error is None and self._stream is not None:
                    self._container.mux(self._stream.encode(None))
            finished = error is None
        finally:
            if not finished:
                self._path.unlink(missing_ok=True)


def exact_rate(rate: float) -> Fraction:
    return Fraction(rate).limit_denominator(1001)


def retime(source: Path, target: Path, rate: Fraction) -> None:
    """Copy a file of this module's with frame i at time i / rate. Nothing is encoded again."""
    with (
        av.open(f"file:{source}") as reader,
        av.open(f"file:{target}", "w", format="mp4", container_options=_FAST_START) as writer,
    ):
        stream = writer.add_stream_from_template(reader.streams.video[0])
        stream.time_base = unit = 1 / rate
        for index, packet in enumerate(packet for packet in reader.demux() if packet.size):
            packet.stream, packet.time_base = stream, unit
            packet.pts, packet.dts, packet.duration = index, index, 1
            writer.mux(packet)
