"""Reads a folder of someone's own videos: `ACTION/NAME.mp4`, with or without folders for the splits."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from replab_core.errors import UserError
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.imported import MAX_ACTION_NAME, ImportBuilder, split_called
from replab_datasets.records import ClipRecord, Split, free_occurrence
from replab_vision.video.limits import VIDEO_SUFFIXES
from replab_vision.video.listing import are_frames

MAX_DEPTH = 8

_NO_ACTION = frozenset({"video", "videos", "clips", "data", "dataset", "raw"})


def is_video(entry: Entry) -> bool:
    """A video file, or a folder of numbered pictures."""
    if entry.path.is_dir():
        return are_frames(entry.children)
    return entry.name.lower().endswith(VIDEO_SUFFIXES)


def files_under(entry: Entry, depth: int = MAX_DEPTH) -> Iterator[Entry]:
    if not entry.path.is_dir() or is_video(entry):
        yield entry
    elif not depth:
        raise UserError(f"{entry.shown_as} lies more than {MAX_DEPTH} folders deep, which is the limit.")
    else:
        for child in entry.children.values():
            yield from files_under(child, depth - 1)


def read_videos(root: Entry, videos: Sequence[Entry], builder: ImportBuilder) -> None:
    """The root's own name counts only if it is a split's or a known action's."""
    root_counts = root.path.is_dir() and (split_called(root.name) or builder.vocabulary.knows(root.name))
    for video in videos:
        folders = PurePosixPath(video.shown_as).relative_to(root.shown_as).parts[:-1]
        if root_counts and video != root:
            folders = (root.name, *folders)
        folder_split = next(filter(None, map(split_called, folders)), None)
        spelling = _action_folder(folders, builder)
        action = builder.vocabulary.name_of(spelling)
        if max(len(action), len(spelling)) > MAX_ACTION_NAME:
            raise UserError(
                f"The folder of {video.shown_as} has a name of over {MAX_ACTION_NAME} characters."
            )
        split = folder_split or builder.options.split or Split.TRAIN
        key = (split, video.name, free_occurrence(builder.clips, split, video.name))
        builder.clips[key] = ClipRecord(
            *key, action, video=video.as_file(), spelling=spelling if action else ""
        )
        builder.paths[key] = PurePosixPath(video.shown_as)
        if folder_split is None:
            builder.unplaced.add(key)


def _action_folder(folders: Sequence[str], builder: ImportBuilder) -> str:
    """Where there are also folders for people or days, a known action's goes first, and then the nearest."""
    named = [name for name in folders if not split_called(name) and name.casefold() not in _NO_ACTION]
    known = [name for name in named if builder.vocabulary.knows(name)]
    candidates = known or named
    return candidates[-1] if candidates else ""
