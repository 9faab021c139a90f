"""A video that is kept as numbered pictures, in a folder or in a zip of one."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import av
import cv2

from replab_vision.video.errors import BadVideo, DamagedVideo
from replab_vision.video.limits import (
    BOUNDED_DECODER,
    MAX_PIXELS,
    PICTURE_CODECS,
    USUAL_RATE,
    check_bytes,
    check_length,
)
from replab_vision.video.listing import number_pattern

_MAX_PICTURE_BYTES = 8 * MAX_PIXELS  # 16 bits of each of four channels, not compressed
_ZIP_START = b"PK\x03\x04"


@dataclass(frozen=True)
class NumberedPictures:
    source: Path | zipfile.ZipFile
    names: list[str]  # in order
    numbers: list[int]  # in those names

    @property
    def codec(self) -> str:
        return PICTURE_CODECS[PurePosixPath(self.names[0]).suffix.lower()]

    @property
    def gaps(self) -> list[int]:
        """The places of the pictures that follow a missing one. Only numbers that count in ones show that."""
        steps = [later - earlier for earlier, later in pairwise(self.numbers)]
        counts_in_ones = steps.count(1) > len(steps) / 2
        return [place for place, step in enumerate(steps, 1) if step > 1] if counts_in_ones else []

    def read(self, place: int) -> bytes:
        """Empty where a zip's copy of it is spoilt."""
        if isinstance(self.source, Path):
            return (self.source / self.names[place]).read_bytes()
        try:
            return self.source.read(self.names[place])
        except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError:
            return b""

    def decode(self, place: int) -> av.VideoFrame | None:
        """None for a file that is no picture."""
        decoder = av.CodecContext.create(self.codec, "r")
        assert isinstance(decoder, av.VideoCodecContext)
        decoder.options, decoder.thread_count = dict(BOUNDED_DECODER), 1
        try:
            return next(iter(decoder.decode(av.Packet(self.read(place)))), None)
        except av.FFmpegError:
            return None

    def first_picture(self, name: str) -> av.VideoFrame:
        picture = next(filter(None, map(self.decode, range(len(self.names)))), None)
        if picture is None:
            raise BadVideo(f"{name} has no pictures that can be decoded.")
        return picture

    def fault(self, place: int, name: str) -> DamagedVideo:
        file = PurePosixPath(self.names[place]).name
        problem = (
            f"the picture before {file} is missing" if place in self.gaps else f"{file} cannot be decoded"
        )
        return DamagedVideo(f"{name} is damaged: {problem}.")


def holds_pictures(path: Path) -> bool:
    """Whether it is a folder or a zip, and so no video file. A stored zip has no suffix to tell by."""
    if not path.is_file():
        return path.is_dir()
    with path.open("rb") as file:
        return file.read(len(_ZIP_START)) == _ZIP_START


@contextmanager
def open_pictures(path: Path, name: str) -> Iterator[NumberedPictures]:
    if path.is_dir():
        sizes = {file.name: file.stat().st_size for file in path.iterdir() if file.is_file()}
        yield _in_order(path, sizes, name)
        return
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise BadVideo(f"{name} is not a readable zip.") from error
    with archive:
        yield _in_order(archive, {member.filename: member.file_size for member in archive.infolist()}, name)


@contextmanager
def as_one_file(path: Path, name: str) -> Iterator[Path]:
    """A video file as it is, or numbered pictures in a temporary mov, with no pixel changed."""
    if not holds_pictures(path):
        yield path
        return
    with TemporaryDirectory(prefix="replab-") as scratch:
        packed = Path(scratch) / "pictures.mov"
        with open_pictures(path, name) as pictures:
            _pack(pictures, packed, name)
        yield packed


def _pack(pictures: NumberedPictures, target: Path, name: str) -> None:
    first = pictures.first_picture(name)
    codec = "png" if pictures.codec == "bmp" else pictures.codec  # a mov cannot hold bmp
    # With no mark of FFmpeg's version, the same pictures make the same file, which is stored once.
    with av.open(f"file:{target}", "w", format="mov", container_options={"fflags": "+bitexact"}) as container:
        stream = container.add_mux_stream(codec, USUAL_RATE, width=first.width, height=first.height)
        for place in range(len(pictures.names)):
            data = pictures.read(place) if codec == pictures.codec else _as_png(pictures.decode(place))
            packet = av.Packet(data)
            if not packet.size:
                raise pictures.fault(place, name)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, USUAL_RATE), True
            packet.pts, packet.dts, packet.duration = place, place, 1
            container.mux(packet)


def _as_png(picture: av.VideoFrame | None) -> bytes:
    if picture is None:
        return b""
    _, encoded = cv2.imencode(".png", picture.to_ndarray(format="bgr24"))
    return encoded.tobytes()


def _in_order(source: Path | zipfile.ZipFile, sizes: dict[str, int], name: str) -> NumberedPictures:
    names = _only_series(sizes, name)
    check_length(0, len(names), name)
    check_bytes(sum(sizes[each] for each in names), name)
    largest = max(names, key=lambda each: sizes[each])
    if sizes[largest] > _MAX_PICTURE_BYTES:
        raise BadVideo(f"{largest} in {name} is too large to be a frame.")
    # A name may also hold a camera's number or a date. The frame's number is the one that never repeats.
    numbers_in_names = [map(int, re.findall(r"\d+", each)) for each in names]
    for numbers in zip(*numbers_in_names, strict=True):  # every name's first, then every name's second
        if len(set(numbers)) == len(names):
            by_number = dict(sorted(zip(numbers, names, strict=True)))
            return NumberedPictures(source, list(by_number.values()), list(by_number))
    raise _several_series(name, min(names), max(names))


def _only_series(files: Iterable[str], name: str) -> list[str]:
    by_pattern = defaultdict(list)
    for file in sorted(files):
        if pattern := number_pattern(file):
            by_pattern[pattern].append(file)
    series = [names for names in by_pattern.values() if len(names) > 1]
    if not series:
        raise BadVideo(f"{name} is not a video, and holds no numbered pictures such as 001.jpg and 002.jpg.")
    if len(series) > 1:
        raise _several_series(name, series[0][0], series[1][0])
    return series[0]


def _several_series(name: str, one: str, other: str) -> BadVideo:
    return BadVideo(f"{name} holds more than one series of pictures, such as {one} and {other}. Part them.")
