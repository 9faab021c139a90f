"""Which of a person's own files shows which clip, going by the files' names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from unicodedata import normalize

from replab_datasets.formats.reading.countix import YOUTUBE_ID
from replab_datasets.records import Source, Split
from replab_vision.video.limits import VIDEO_SUFFIXES

_ID = YOUTUBE_ID.pattern
_KINETICS_NAME = re.compile(rf"({_ID})_(\d{{6}})_(\d{{6}})")
_WHOLE_NAME = re.compile(rf"({_ID})|.*\[({_ID})\]")  # the second is yt-dlp's default
_SPLIT_FOLDERS = {split.value: split for split in Split} | {"val": Split.VALID, "validation": Split.VALID}
SLACK = 0.25  # seconds by which a file's length or a span's edge may be off


@dataclass(frozen=True)
class Wanted:
    """A clip that a file might show."""

    key: int
    split: Split
    name: str
    source: Source | None  # None too where nobody knows which part of the video the clip is
    has_video: bool = False


@dataclass(frozen=True)
class Match:
    file: PurePath
    is_clip: bool = False  # the file is the clip as it stands, and not the video that it comes from
    window: tuple[float, float] | None = None  # the part of the YouTube video that a Kinetics file shows


@dataclass
class Matches:
    found: dict[int, Match] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)
    unused: list[PurePath] = field(default_factory=list)


def concerned(files: list[PurePath], clips: Iterable[tuple[int, str, str]]) -> list[int]:
    """Of (key, name, YouTube id), the keys that any file might match. It spares loading all the others."""
    names = {_name_key(file.name) for file in files}
    ids = {youtube_id for youtube_id, _ in map(_part_named, files)}
    return [key for key, name, youtube_id in clips if youtube_id in ids or _name_key(name) in names]


def match_files(files: Iterable[PurePath], clips: list[Wanted]) -> Matches:
    """A clip's own name comes first, then its whole video, then a Kinetics file that covers its span."""
    files = sorted(files)
    by_name, by_id = defaultdict(list), defaultdict(list)
    for file in files:
        by_name[_name_key(file.name)].append(file)
        youtube_id, window = _part_named(file)
        by_id[youtube_id].append(Match(file, window=window))
    splits_of = defaultdict(set)
    for clip in clips:
        splits_of[_name_key(clip.name)].add(clip.split)

    matches, used = Matches(), set[PurePath]()
    for clip in clips:
        key = _name_key(clip.name)
        related = by_id[clip.source.youtube_id] if clip.source else []
        used.update(by_name[key], (match.file for match in related))
        if clip.has_video:
            continue
        outcome = _by_name(clip, by_name[key], len(splits_of[key]) > 1) or _by_source(clip.source, related)
        if isinstance(outcome, Match):
            matches.found[clip.key] = outcome
        elif outcome:
            matches.problems[clip.key] = outcome
    matches.unused = [file for file in files if file not in used]
    return matches


def _part_named(file: PurePath) -> tuple[str | None, tuple[float, float] | None]:
    """The YouTube id in a file's name, and the window if it is Kinetics'."""
    if kinetics := _KINETICS_NAME.fullmatch(file.stem):
        return kinetics[1], (float(kinetics[2]), float(kinetics[3]))
    if whole := _WHOLE_NAME.fullmatch(file.stem):
        return whole[1] or whole[2], None
    return None, None


def _by_name(clip: Wanted, files: list[PurePath], in_two_splits: bool) -> Match | str | None:
    own = [file for file in files if _split_of(file) == clip.split]
    # Clips can be moved between splits, so a folder counts against a file only where the name is shared.
    files = own or [file for file in files if not (in_two_splits and _split_of(file))]
    files = [file for file in files if file.name == clip.name] or files
    if len(files) > 1:
        return f"{files[0]} and {files[1]} both have its name. Keep one of them."
    if files and in_two_splits and not own:
        return f"Another split has a clip of this name. If {files[0]} is this one, put it in {clip.split}/."
    return Match(files[0], is_clip=True) if files else None


def _by_source(source: Source | None, related: list[Match]) -> Match | str | None:
    if source is None or not related:
        return None
    whole = [match for match in related if match.window is None]
    covering = [match for match in related if _covers(match.window, source.span)]
    if fitting := whole or covering:
        return fitting[0]
    needed = "seconds {:g} to {:g}".format(*source.span) if source.span else "the whole video"
    return f"It needs {needed}, which {related[0].file} does not cover."


def _covers(window: tuple[float, float] | None, span: tuple[float, float] | None) -> bool:
    if window is None or span is None:
        return False
    (opens, closes), (start, end) = window, span
    return opens <= start and end <= closes + SLACK


def _name_key(name: str) -> str:
    name = normalize("NFC", name).casefold()  # macOS stores accents apart from their letters
    return name.rpartition(".")[0] if name.endswith(VIDEO_SUFFIXES) else name


def _split_of(file: PurePath) -> Split | None:
    nearest_first = (folder.name.lower() for folder in file.parents)
    return next((_SPLIT_FOLDERS[name] for name in nearest_first if name in _SPLIT_FOLDERS), None)
