"""Telling videos from other files by their names alone, which needs no decoder."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from replab_vision.video.limits import PICTURE_CODECS, VIDEO_SUFFIXES


def number_pattern(file: str) -> str:
    """A numbered picture's path with # for each number, and "" for any other file."""
    path = PurePosixPath(file.lower())
    # macOS leaves a hidden twin beside each file that it copies to another disk.
    if path.suffix not in PICTURE_CODECS or path.name.startswith(".") or not re.search(r"\d", path.stem):
        return ""
    return re.sub(r"\d+", "#", str(path))


def are_frames(file_names: Iterable[str]) -> bool:
    """Whether a folder with these files is a video. Pictures beside videos are their thumbnails."""
    names = list(file_names)
    if any(PurePosixPath(name).suffix.lower() in VIDEO_SUFFIXES for name in names):
        return False
    series = Counter(filter(None, map(number_pattern, names)))
    return max(series.values(), default=0) > 1


def looks_like_video(path: Path) -> bool:
    """A video file, or a folder of numbered pictures."""
    if path.name.startswith("."):
        return False
    if path.is_dir():
        return are_frames(file.name for file in path.iterdir())
    return path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()
