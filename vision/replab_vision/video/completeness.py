"""Whether a file is all there. FFmpeg takes an early end for the video's end, and steps over holes."""

import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_MATROSKA = b"\x1a\x45\xdf\xa3"
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_MATROSKA_CLUSTER = b"\x1f\x43\xb6\x75"
_MATROSKA_PARENTS = {_MATROSKA_SEGMENT.hex(), _MATROSKA_CLUSTER.hex()}
_MATROSKA_CHILDREN = {
    # The header, seek index, info, tracks, cues, attachments, chapters and tags.
    *("1a45dfa3", "114d9b74", "1549a966", "1654ae6b", "1c53bb6b", "1941a469", "1043a770", "1254c367"),
    *("e7", "5854", "a7", "ab", "a3", "a0", "af"),  # of a cluster
    *("ec", "bf"),  # padding and checksums
}
_ASF = bytes.fromhex("3026b2758e66cf11")
_FLV_TAG_HEADER, _OGG_PAGE_HEADER, _LARGEST_OGG_PAGE = 11, 27, 65_307  # bytes
_TS_PACKET, _MTS_PACKET = 188, 192  # bytes
_PACKETS_CHECKED = 8
_MP4_CONTENT = (b"moov", b"moof", b"mdat")
_MP4_FIRST = (*_MP4_CONTENT, b"ftyp", b"wide", b"free", b"skip")
_MOST_PARTS = 100_000  # far above a real file's; it keeps a crafted one from holding up a request
_FURTHEST_SEEK = 2**40  # bytes; a false size can be more than a seek accepts


def declared_bytes(path: Path) -> int:
    """The least size that a container's outermost parts add up to, or 0 where it does not tell."""
    with path.open("rb") as file:
        start = file.read(8)
        if start[:4] == _MATROSKA:
            return _matroska_end(file)
        if start[:4] == b"RIFF":
            return _riff_end(file)
        if start == _ASF:
            return _asf_end(file)
        if start[:3] == b"FLV":
            return _flv_end(file, path.stat().st_size)
        if start[:4] == b"OggS":
            return _ogg_end(file, path.stat().st_size)
        return _mp4_end(file) if start[4:] in _MP4_FIRST else _transport_end(file, path.stat().st_size)


def lacks_mp4_index(path: Path) -> bool:
    """A recorder writes the index last, so a flat battery leaves pictures that nothing can tell apart."""
    with path.open("rb") as file:
        kinds = {kind for kind, _ in _mp4_boxes(file)}
    return b"mdat" in kinds and b"moov" not in kinds


def has_matroska_hole(path: Path) -> bool:
    """Whether the chain of an mkv's or webm's elements breaks anywhere. It visits every block."""
    end = declared_bytes(path) or path.stat().st_size
    with path.open("rb") as file:
        while file.tell() < end:
            element = _variable_bytes(file).hex()
            size = _element_size(file)
            if element in _MATROSKA_CHILDREN and size <= end:
                file.seek(size, 1)
            elif element not in _MATROSKA_PARENTS:
                return True
        return file.tell() > end


def _mp4_end(file: BinaryIO) -> int:
    # Phones append trailers that are not boxes, so only boxes that hold the video count.
    return max((end for kind, end in _mp4_boxes(file) if kind in _MP4_CONTENT), default=0)


def _mp4_boxes(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """The kind of each outermost box, and where it ends."""
    position = 0
    for _ in range(_MOST_PARTS):
        file.seek(position)
        box = file.read(16)
        size, kind, long_size = struct.unpack(">I4sQ", box.ljust(16, b"\0"))
        if size == 1:  # the mark of a size that needs 64 bits
            size = long_size
        if size < 8:  # the end of the file, or a box that runs to it
            yield kind, position
            return
        position += size
        yield kind, position
        if position > _FURTHEST_SEEK:
            return


def _asf_end(file: BinaryIO) -> int:
    """Where the second object, the data, ends. Each starts with 16 bytes of its kind and 8 of its size."""
    position = 0
    for _ in ("header", "data"):
        file.seek(min(position, _FURTHEST_SEEK) + 16)
        position += int.from_bytes(file.read(8), "little")
    return position


def _flv_end(file: BinaryIO, size: int) -> int:
    """Each tag is followed by its own length, so the last four bytes lead back to a whole last tag."""
    length_start = file.seek(max(size - 4, 0))
    length = int.from_bytes(file.read(4))
    tag_start = max(length_start - length, 0)
    file.seek(tag_start + 1)  # a tag starts with one byte of its kind, and three of its data's size
    is_whole = int.from_bytes(file.read(3)) + _FLV_TAG_HEADER == length
    return size if is_whole else size + 1  # how much is missing cannot be told


def _ogg_end(file: BinaryIO, size: int) -> int:
    """Where the last page ends. Its header ends with the number of its segments, and their sizes follow."""
    tail_start = file.seek(max(size - _LARGEST_OGG_PAGE, 0))
    tail = file.read()
    page = tail.rfind(b"OggS\0")
    if page < 0:
        return 0
    sizes_start = page + _OGG_PAGE_HEADER
    segments = int.from_bytes(tail[sizes_start - 1 : sizes_start])
    return tail_start + sizes_start + segments + sum(tail[sizes_start : sizes_start + segments])


def _transport_end(file: BinaryIO, size: int) -> int:
    """A ts is packets of one size that each start with G. An mts puts four bytes before that."""
    file.seek(0)
    start = file.read(_PACKETS_CHECKED * _MTS_PACKET)
    for packet in (_TS_PACKET, _MTS_PACKET):
        sync_bytes = start[packet - _TS_PACKET :: packet]
        if sync_bytes.startswith(b"G" * _PACKETS_CHECKED):
            return math.ceil(size / packet) * packet
    return 0


def _riff_end(file: BinaryIO) -> int:
    position = 0
    for _ in range(_MOST_PARTS):
        file.seek(position + position % 2)  # chunks start at even bytes
        kind, size = struct.unpack("<4sI", file.read(8).ljust(8, b"\0"))
        if kind != b"RIFF" or size in (0, 0xFFFFFFFF):  # a streamed file does not state its size
            break
        position = file.tell() + size
    return position


def _matroska_end(file: BinaryIO) -> int:
    """Where the segment ends. It holds the whole video, and follows a short header."""
    file.seek(len(_MATROSKA))
    file.seek(min(_element_size(file), 2**20), 1)
    if file.read(4) != _MATROSKA_SEGMENT:
        return 0
    size = _element_size(file)
    return file.tell() + size if size else 0


def _element_size(file: BinaryIO) -> int:
    """0 where a live recording left it open."""
    data = _variable_bytes(file)
    value_bits = (1 << 7 * len(data)) - 1  # one bit for each byte goes to telling the number's length
    size = int.from_bytes(data) & value_bits
    return 0 if size == value_bits else size  # all ones means unknown


def _variable_bytes(file: BinaryIO) -> bytes:
    """One EBML number, whose first byte's leading zeros count the bytes that follow."""
    first = file.read(1)
    return first + file.read(8 - first[0].bit_length()) if first else b""
