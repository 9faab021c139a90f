"""The one reader. A frame's number is its place in what this module yields, and nothing else."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video import VideoStream

from replab_core.progress import Progress, ignore_progress
from replab_vision.video.completeness import declared_bytes, has_matroska_hole
from replab_vision.video.damage import Damage
from replab_vision.video.errors import BadVideo, DamagedVideo
from replab_vision.video.frame import Frame
from replab_vision.video.geometry import Geometry
from replab_vision.video.limits import USUAL_RATE, check_length, check_picture
from replab_vision.video.numbered import holds_pictures, open_pictures
from replab_vision.video.probe import STREAMS, VideoHeader, open_video

# A copy that was cut between key frames starts with packets that other decoders skip and these refuse.
_NEED_A_KEY_FRAME = ("vp8", "vp9", "av1")
_UNSTATED = 2**30  # the frame count in the header of a streamed avi
_REPORT_EVERY = 16  # frames
_LEAST_STEP = 1e-4  # seconds from one frame to the next
_LONGEST_STREAM_STEP = 10  # seconds; more is the join of two recordings
_LONGEST_STEP_BACK = 1  # seconds; more is a clock that starts over
_SKIPPED_AT_END = 0.2  # seconds; an avi's header also counts the frames that it skips at the end
_MOST_FAILED_READS = 100  # in a row, before the rest of a damaged file is given up


class _Decoded(NamedTuple):
    picture: av.VideoFrame
    pixel_aspect: av.AVRational | None
    time: float
    video_seconds: float  # 0 where the file does not say


def read_frames(
    path: Path,
    shown_as: str = "",
    progress: Progress = ignore_progress,
    step: str = "Reading frames",
    *,
    damage: Damage | None = None,
) -> Generator[Frame]:
    """Every frame in display order, of a file or of numbered pictures.

    A damaged video raises DamagedVideo, and never just ends early. Given `damage`, it yields whatever
    decodes instead, and by the end has noted there what was lost.
    """
    name = shown_as or path.name
    read = _read_pictures if holds_pictures(path) else _read_file
    geometry = None
    with closing(read(path, name, damage)) as pictures:
        for index, decoded in enumerate(pictures):
            if geometry is None:
                # Later pictures of another size, as video calls have, are scaled to the first one's.
                geometry = Geometry.of(decoded.picture, decoded.pixel_aspect)
                check_picture(geometry.width, geometry.height, name)
            check_length(decoded.time, index + 1, name)
            frame = Frame(index, decoded.time, decoded.picture, geometry)
            if index % _REPORT_EVERY == 0:
                progress(frame.share_of(decoded.video_seconds), step)
            if damage is not None:
                damage.frames = index + 1
            yield frame
    if geometry is None:
        raise BadVideo(f"{name} has no frames that can be decoded.")


def _read_pictures(path: Path, name: str, damage: Damage | None) -> Generator[_Decoded]:
    with open_pictures(path, name) as pictures:
        gaps, count = set(pictures.gaps), len(pictures.names)
        for place in range(count):
            picture = pictures.decode(place)
            if picture is None or place in gaps:
                if damage is None:
                    raise pictures.fault(place, name)
                damage.note(damage.frames)
            if picture is not None:
                yield _Decoded(picture, None, time=place / USUAL_RATE, video_seconds=count / USUAL_RATE)


def _read_file(path: Path, name: str, damage: Damage | None) -> Generator[_Decoded]:
    with open_video(path, name, damaged_ok=damage is not None) as (container, stream, header):
        has_hole = "matroska" in container.format.name and has_matroska_hole(path)
        if has_hole and damage is None:
            raise DamagedVideo(f"{name} is damaged or cut off. Copy or convert it again.")
        is_stream = container.format.name in STREAMS
        clock, count = _Clock(stream, header, is_stream), 0
        for picture in _decode(container, stream):
            if picture is not None:
                yield _Decoded(picture, stream.sample_aspect_ratio, clock.time_of(picture), header.seconds)
                count += 1
            elif is_stream and count == 0:
                continue  # the recording joined the stream between two key frames
            elif damage is None:
                raise DamagedVideo(
                    f"{name} is damaged or cut off near frame {count:,}. Copy or convert it again."
                )
            else:
                damage.note(count)
        if damage is None:
            return
        damage.is_cut_off = declared_bytes(path) > path.stat().st_size
        if has_hole and not damage:
            # FFmpeg steps over a hole without a word, so only a jump of the clock shows where it was.
            if clock.first_jump is None:
                damage.is_cut_off = True
            else:
                damage.note(clock.first_jump)
        if damage and header.rate:
            damage.missing_seconds = max(header.seconds - count / header.rate, 0)


def _decode(container: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame | None]:
    """The pictures, with None wherever something is spoilt or missing."""
    # One thread: decoding is a small share of the work, and threaded decoders do not report all damage.
    stream.codec_context.thread_count = 1
    packets = last_tick = 0
    indexed = len(stream.index_entries)
    source = _packets(container, stream)
    if stream.codec_context.codec.canonical_name in _NEED_A_KEY_FRAME:
        source = dropwhile(lambda packet: packet is not None and not packet.is_keyframe, source)
    for packet in source:
        if packet is None:
            yield None
            continue
        if packet.is_corrupt:
            yield None
        if packet.size:
            packets += 1
        elif packet.dts is not None:
            continue  # an avi marks a skipped frame with an empty packet, which a decoder takes for the end
        last_tick = packet.dts or last_tick
        try:
            pictures = stream.decode(packet)
        except av.FFmpegError:
            yield None
            continue
        for picture in pictures:
            if picture.is_corrupt:
                yield None
            yield picture
    if container.format.name == "avi" and _avi_ended_early(stream, packets, indexed, last_tick):
        yield None


def _avi_ended_early(stream: VideoStream, packets: int, indexed: int, last_tick: int) -> bool:
    """Whether its index promised more packets than were read. With no whole index, its header tells."""
    if packets <= indexed:
        return packets < indexed
    unread_seconds = (stream.frames - 1 - last_tick) * (stream.time_base or 0)
    return stream.frames < _UNSTATED and unread_seconds > _SKIPPED_AT_END


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet | None]:
    """With None for a read that failed. The last packet is empty, and drains the decoder."""
    failures = 0
    while failures < _MOST_FAILED_READS:
        try:
            for packet in container.demux(stream):
                failures = 0
                yield packet
        except av.FFmpegError:
            failures += 1
            yield None
        else:
            return
    yield av.Packet()


class _Clock:
    """Rising seconds from the first frame, also where a file's own times are missing or repeat."""

    def __init__(self, stream: VideoStream, header: VideoHeader, is_stream: bool) -> None:
        self._unit = float(stream.time_base or 0)
        self._step = 1 / header.playable_rate
        self._longest_step = _LONGEST_STREAM_STEP if is_stream else float("inf")
        self._origin: float | None = None
        self._last = -self._step
        self._count = 0
        self.first_jump: int | None = None  # the first frame that came much later than the rate says

    def time_of(self, picture: av.VideoFrame) -> float:
        time = expected = max(self._last + self._step, 0.0)
        if (ticks := picture.best_effort_timestamp) is not None:
            stated = ticks * self._unit
            if self._origin is None or not self._can_follow(stated - self._origin):
                self._origin = stated - expected  # the clock starts, or starts over
            time = max(stated - self._origin, self._last + _LEAST_STEP)
        if self.first_jump is None and time - expected > 2 * self._step:
            self.first_jump = self._count
        self._last = time
        self._count += 1
        return time

    def _can_follow(self, time: float) -> bool:
        return -_LONGEST_STEP_BACK <= time - self._last <= self._longest_step
