"""A quick look at an untrusted file: is it a whole video within our limits?"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video import VideoStream

from replab_vision.video.completeness import declared_bytes
from replab_vision.video.errors import BadVideo
from replab_vision.video.limits import MAX_BYTES, MAX_PIXELS, check_length, check_picture

_SUFFIXES = {"mov": ".mp4", "matroska": ".mkv", "avi": ".avi"}  # by demuxer
# FFmpeg also opens playlists and scripts, which can name other files and addresses.
_ONLY_PLAIN_VIDEO = {"format_whitelist": ",".join(_SUFFIXES), "protocol_whitelist": "file"}
# Made-up presentation times would hide that an avi has only decoding times.
_TRUE_TIMES = {"fflags": "-genpts"}
# The margin lets a picture just past the limit be measured, so that the refusal can give its size.
_BOUNDED_DECODER = {"max_pixels": str(2 * MAX_PIXELS)}


@dataclass(frozen=True)
class VideoHeader:
    """What a file says of itself. Only decoding tells the true frame count and the upright size."""

    codec: str
    width: int  # as stored, before rotation
    height: int
    seconds: float  # 0 where the file does not say
    rate: float  # 0 where the file does not say
    suffix: str  # the usual one for its container


def probe(path: Path, shown_as: str = "") -> VideoHeader:
    with open_video(path, shown_as) as (_, _, header):
        return header


@contextmanager
def open_video(path: Path, shown_as: str = "") -> Iterator[tuple[InputContainer, VideoStream, VideoHeader]]:
    name = shown_as or path.name
    _check_file(path, name)
    try:
        container = av.open(
            f"file:{path}",
            options=_BOUNDED_DECODER,
            container_options=_ONLY_PLAIN_VIDEO | _TRUE_TIMES,
        )
    except av.FFmpegError as error:
        raise BadVideo(
            f"{name} is not a readable video. RepLab reads mp4, mov, mkv, webm and avi."
        ) from error
    with container:
        stream = _picture_stream(container, name)
        header = _header(container, stream)
        check_picture(header.width, header.height, name)
        check_length(header.seconds, stream.frames if container.format.name != "avi" else 0, name)
        stream.codec_context.options = dict(_BOUNDED_DECODER)
        yield container, stream, header


def _check_file(path: Path, name: str) -> None:
    if not path.is_file():
        raise BadVideo(f"{name} is not a file." if path.exists() else f"{name} does not exist.")
    size = path.stat().st_size
    if size == 0:
        raise BadVideo(f"{name} is empty.")
    if size > MAX_BYTES:
        raise BadVideo(f"{name} is larger than the limit of {MAX_BYTES // 1024**3} GB.")
    if (declared := declared_bytes(path)) > size:
        raise BadVideo(f"{name} is cut off: it has {size:,} of at least {declared:,} bytes. Copy it again.")


def _picture_stream(container: InputContainer, name: str) -> VideoStream:
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise BadVideo(f"{name} has no video track.")
    best = container.streams.best("video")
    stream = next((s for s in streams if s is best), streams[0])
    if stream.codec_context is None or not stream.codec_context.width:
        raise BadVideo(f"{name} has a video track that cannot be decoded. Convert it to H.264.")
    return stream


def _header(container: InputContainer, stream: VideoStream) -> VideoHeader:
    if stream.duration and stream.time_base:
        seconds = float(stream.duration * stream.time_base)
    else:
        # Matroska states where the clock ends, which is not the length if it starts late.
        seconds = ((container.duration or 0) - (container.start_time or 0)) / av.time_base
    context = stream.codec_context
    rate = float(stream.average_rate or stream.guessed_rate or 0)
    suffix = _SUFFIXES[container.format.name.split(",")[0]]
    return VideoHeader(
        context.codec.canonical_name, context.width, context.height, max(seconds, 0), rate, suffix
    )
