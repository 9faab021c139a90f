"""Users' names, made safe as file names on any system and as cells in any spreadsheet."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from replab_datasets.formats.reading.entry import folded
from replab_datasets.formats.reading.imported import stem_of
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.formats.writing.spreadsheet import starts_like_formula
from replab_datasets.records import Split

MAX_STEM_BYTES = 200

# After a semicolon, a spreadsheet that splits there would find a formula.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|;(?=\s*[=+@-])|^\s|[\s.]$')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_name(name: str) -> str:
    name = _UNSAFE.sub("_", name)
    if not name or name.startswith((".", "~$")) or starts_like_formula(name) or _WINDOWS_DEVICE.match(name):
        name = f"_{name}"
    if len(name) * 4 > MAX_STEM_BYTES:  # a character takes up to 4 bytes
        stem = stem_of(name)
        name = stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore").rstrip(". ") + name[len(stem) :]
    return name


def safe_cell(text: str) -> str:
    """For a name that is no file's."""
    text = re.sub(r";(?=\s*[=+@-])", "_", text)
    return f"_{text}" if starts_like_formula(text) else text


def file_names(
    clips: Iterable[StoredClip],
    has_file: Callable[[StoredClip], bool],
    shape: Callable[[StoredClip, bool], Hashable] = lambda clip, is_first: None,
) -> list[str]:
    """A name for each clip. Namesakes keep their name unless a reader would then mix them up.

    That happens if either has a file, or if they differ in `shape(clip, is_first_of_its_name)`, which says
    what tables a clip has rows in. The later one then gets a number.
    """
    wanted = [(clip, safe_name(clip.name)) for clip in clips]
    taken = {(clip.split, _slot(name)) for clip, name in wanted}
    firsts: dict[tuple[str, str], tuple[StoredClip, str]] = {}
    unused_numbers: dict[tuple[str, str], Iterator[int]] = {}
    names = []
    for clip, name in wanted:
        slot = (clip.split, _slot(name))
        first, first_name = firsts.setdefault(slot, (clip, name))
        if first is not clip and (
            has_file(first)
            or has_file(clip)
            or (name == first_name and shape(first, True) != shape(clip, False))
        ):
            stem = stem_of(name)
            suffix = name.removeprefix(stem)
            candidates = (f"{stem}_{number}{suffix}" for number in unused_numbers.setdefault(slot, count(2)))
            name = next(each for each in candidates if (clip.split, _slot(each)) not in taken)
            taken.add((clip.split, _slot(name)))
        names.append(name)
    return names


def names_in_one_folder(clips: Iterable[StoredClip]) -> list[str]:
    """For a layout where all splits share a folder."""
    return file_names((replace(clip, split=Split.TEST) for clip in clips), lambda clip: True)


def exported_names(clips: Sequence[StoredClip]) -> list[set[str]]:
    """The names that our exports give each clip of a release, with and without videos."""
    namings = (
        file_names(clips, lambda clip: True),
        file_names(clips, lambda clip: False),
        file_names(clips, lambda clip: bool(clip.video)),
        file_names(clips, lambda clip: bool(clip.poses)),
        file_names(clips, lambda clip: bool(clip.poses or clip.video)),
        names_in_one_folder(clips),
    )
    return [{clip.name, *names} for clip, *names in zip(clips, *namings, strict=True)]


def _slot(name: str) -> str:
    """Poses are filed by stem, and some file systems ignore letter case."""
    return folded(stem_of(name))
