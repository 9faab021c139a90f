"""The one reader. A frame's number is its place in what this module yields, and nothing else."""

from collections.abc import Generator, Iterator
from itertools import dropwhile
from pathlib import Path

import av
from av.container import InputContainer
from av.video import VideoStream

from replab_core.progress import Progress, ignore_progress
from replab_vision.video.completeness import has_matroska_hole
from replab_vision.video.errors import BadVideo
from replab_vision.video.frame import Frame
from replab_vision.video.geometry import Geometry
from replab_vision.video.limits import USUAL_RATE, check_length, check_picture
from replab_vision.video.probe import VideoHeader, open_video

# A copy that was cut between key frames starts with packets that other decoders skip and these refuse.
_NEED_A_KEY_FRAME = ("vp8", "vp9", "av1")
_UNSTATED = 2**30  # the frame count in the header of a streamed avi
_REPORT_EVERY = 16  # frames


def read_frames(
    path: Path, shown_as: str = "", progress: Progress = ignore_progress, step: str = "Reading frames"
) -> Generator[Frame, None, None]:
    """Every frame in display order. A damaged file raises BadVideo, and never just ends early."""
    name = shown_as or path.name
    with open_video(path, name) as (container, stream, header):
        if "matroska" in container.format.name and has_matroska_hole(path):
            raise BadVideo(f"{name} is damaged or cut off. Copy or convert it again.")
        clock = _Clock(stream, header)
        geometry = None
        for index, picture in enumerate(_decode(container, stream, name)):
            if geometry is None:
                # Later pictures of another size, as video calls have, are scaled to the first one's.
                geometry = Geometry.of(picture, stream.sample_aspect_ratio)
                check_picture(geometry.width, geometry.height, name)
            time = clock.time_of(picture)
            check_length(time, index + 1, name)
            if index % _REPORT_EVERY == 0:
                progress(min(time / header.seconds, 1) if header.seconds else 0, step)
            yield Frame(index, time, picture, geometry)
        if geometry is None:
            raise BadVideo(f"{name} has no frames that can be decoded.")


def _decode(container: InputContainer, stream: VideoStream, name: str) -> Iterator[av.VideoFrame]:
    # One thread: decoding is a small share of the work, and threaded decoders do not report all damage.
    stream.codec_context.thread_count = 1
    count = packets = last_tick = 0
    indexed = len(stream.index_entries)
    source = container.demux(stream)
    if stream.codec_context.codec.canonical_name in _NEED_A_KEY_FRAME:
        source = dropwhile(lambda packet: not packet.is_keyframe, source)
    try:
        for packet in source:
            if packet.is_corrupt:
                raise _damaged(name, count)
            if packet.size == 0 and packet.dts is not None:
                continue  # an avi's mark for a skipped frame, which a decoder would take for the end
            packets, last_tick = packets + bool(packet.size), packet.dts or last_tick
            for picture in packet.decode():
                if picture.is_corrupt:
                    raise _damaged(name, count)
                yield picture
                count += 1
    except av.FFmpegError as error:
        raise _damaged(name, count) from error
    if container.format.name == "avi":
        # Frames that the index or the header promised. The header also counts skipped frames at the end.
        unread_seconds = (stream.frames - 1 - last_tick) * (stream.time_base or 0)
        if packets < indexed or (packets > indexed and stream.frames < _UNSTATED and unread_seconds > 0.2):
            raise _damaged(name, count)


def _damaged(name: str, frame: int) -> BadVideo:
    return BadVideo(f"{name} is damaged or cut off near frame {frame:,}. Copy or convert it again.")


class _Clock:
    """Rising seconds from the first frame, also where a file's own times are missing or repeat."""

    def __init__(self, stream: VideoStream, header: VideoHeader) -> None:
        self._unit = float(stream.time_base or 0)
        self._step = 1 / (header.rate or USUAL_RATE)
        self._origin: float | None = None
        self._last = -self._step

    def time_of(self, picture: av.VideoFrame) -> float:
        expected = max(self._last + self._step, 0.0)
        ticks = picture.best_effort_timestamp
        if ticks is None:
            self._last = expected
            return expected
        stated = ticks * self._unit
        if self._origin is None or stated - self._origin < self._last - 1:  # the clock starts, or starts over
            self._origin = stated - expected
        self._last = max(stated - self._origin, self._last + 1e-4)
        return self._last
