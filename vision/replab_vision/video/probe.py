"""A quick look at an untrusted file: is it a whole video within our limits?"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video import VideoStream

from replab_vision.video.completeness import declared_bytes, lacks_mp4_index
from replab_vision.video.errors import BadVideo, DamagedVideo
from replab_vision.video.limits import (
    BOUNDED_DECODER,
    FASTEST_PLAYED,
    MAX_SECONDS,
    USUAL_RATE,
    check_bytes,
    check_length,
    check_picture,
)
from replab_vision.video.numbered import holds_pictures, open_pictures

_SUFFIXES = {  # by demuxer
    "mov": ".mp4",
    "matroska": ".mkv",
    "avi": ".avi",
    "mpegts": ".ts",
    "flv": ".flv",
    "live_flv": ".flv",
    "asf": ".wmv",
    "mpeg": ".mpg",
    "mpegvideo": ".mpg",
    "ogg": ".ogv",
    "gif": ".gif",
    "h264": ".h264",
    "hevc": ".hevc",
}
_BARE = ("h264", "hevc", "mpegvideo")  # no container, and so no times
# These have no header. A recording may join one at any point, and its clock may jump.
STREAMS = ("mpegts", "mpeg", *_BARE)
# FFmpeg also opens playlists and scripts, which can name other files and addresses.
_ONLY_PLAIN_VIDEO = {"format_whitelist": ",".join(_SUFFIXES), "protocol_whitelist": "file"}
# Made-up presentation times would hide that an avi has only decoding times.
_TRUE_TIMES = {"fflags": "-genpts"}
_READABLE = (
    "mp4, mov, mkv, webm, avi, mts, ts, flv, wmv, mpg, ogv, gif, h264 and folders of numbered pictures"
)


@dataclass(frozen=True)
class VideoHeader:
    """What a file says of itself. Only decoding tells the true frame count and the upright size."""

    codec: str
    width: int  # as stored, before rotation
    height: int
    seconds: float  # 0 where the file does not say
    rate: float  # 0 where the file does not say
    suffix: str  # the usual one for its container

    @property
    def playable_rate(self) -> float:
        return min(self.rate or USUAL_RATE, FASTEST_PLAYED)


def probe(path: Path, shown_as: str = "", *, damaged_ok: bool = False) -> VideoHeader:
    name = shown_as or path.name
    if holds_pictures(path):
        return _probe_pictures(path, name, damaged_ok)
    with open_video(path, name, damaged_ok=damaged_ok) as (_, _, header):
        return header


@contextmanager
def open_video(
    path: Path, shown_as: str = "", *, damaged_ok: bool = False
) -> Iterator[tuple[InputContainer, VideoStream, VideoHeader]]:
    name = shown_as or path.name
    _check_file(path, name)
    size, declared = path.stat().st_size, declared_bytes(path)
    cut_off = f"{name} is cut off: it has {size:,} of at least {declared:,} bytes."
    try:
        container = av.open(
            f"file:{path}", options=BOUNDED_DECODER, container_options=_ONLY_PLAIN_VIDEO | _TRUE_TIMES
        )
    except av.FFmpegError as error:
        if declared > size:
            raise BadVideo(f"{cut_off} None of it can be read without the rest. Copy it again.") from error
        if lacks_mp4_index(path):
            raise BadVideo(
                f"{name} was never closed: it lacks the index that an mp4 or mov needs, so none of it can be "
                "read. The camera's own repair function, or a tool such as untrunc, may rebuild that."
            ) from error
        raise BadVideo(f"{name} is not a readable video. RepLab reads {_READABLE}.") from error
    with container:
        if declared > size and not damaged_ok:
            raise DamagedVideo(f"{cut_off} Copy it again.")
        stream = _picture_stream(container, name)
        header = _header(container, stream)
        check_picture(header.width, header.height, name)
        # An avi's count includes skipped frames, and is a huge placeholder in a streamed one.
        stated_frames = 0 if container.format.name == "avi" else stream.frames
        check_length(header.seconds, stated_frames, name)
        stream.codec_context.options = dict(BOUNDED_DECODER)
        yield container, stream, header


def _probe_pictures(path: Path, name: str, damaged_ok: bool) -> VideoHeader:
    with open_pictures(path, name) as pictures:
        if pictures.gaps and not damaged_ok:
            raise pictures.fault(pictures.gaps[0], name)
        first = pictures.first_picture(name)
    seconds = len(pictures.names) / USUAL_RATE
    check_picture(first.width, first.height, name)
    check_length(seconds, len(pictures.names), name)
    return VideoHeader(pictures.codec, first.width, first.height, seconds, USUAL_RATE, ".mov")


def _check_file(path: Path, name: str) -> None:
    if not path.is_file():
        raise BadVideo(f"{name} is not a file." if path.exists() else f"{name} does not exist.")
    size = path.stat().st_size
    if size == 0:
        raise BadVideo(f"{name} is empty.")
    check_bytes(size, name)


def _picture_stream(container: InputContainer, name: str) -> VideoStream:
    # Cover art is a video track too.
    streams = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
    if not streams:
        raise BadVideo(f"{name} has no video track.")
    best = container.streams.best("video")
    stream = next((each for each in streams if each is best), streams[0])
    if stream.codec_context is None or not stream.codec_context.width:
        raise BadVideo(f"{name} has a video track that cannot be decoded. Convert it to H.264.")
    return stream


def _header(container: InputContainer, stream: VideoStream) -> VideoHeader:
    if stream.duration and stream.time_base:
        seconds = float(stream.duration * stream.time_base)
    else:
        # Matroska states where the clock ends, which is not the length if it starts late.
        seconds = ((container.duration or 0) - (container.start_time or 0)) / av.time_base
    context, demuxer = stream.codec_context, container.format.name.split(",")[0]
    rate = float(stream.average_rate or stream.guessed_rate or 0)
    if demuxer in _BARE:
        seconds, rate = 0, float(context.framerate or rate)
    elif demuxer in STREAMS and seconds > MAX_SECONDS:
        seconds = 0  # it is only the last time less the first, and the clock may have jumped between
    suffix = _SUFFIXES[demuxer]
    return VideoHeader(
        context.codec.canonical_name, context.width, context.height, max(seconds, 0), rate, suffix
    )
