"""What every format's writer is given, and where it says what it could not hold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from replab_core.progress import Progress, ignore_progress
from replab_datasets.formats.reading.imported import note_on, stem_of
from replab_datasets.formats.releases.snapshot import Files, Snapshot, StoredClip
from replab_datasets.formats.writing.spreadsheet import csv_bytes
from replab_datasets.labels import Origin, has_pose_marks
from replab_vision.video.limits import VIDEO_SUFFIXES
lazy from replab_vision.video.probe import probe

Output = Iterator[tuple[str, bytes | Path]]
"""Each file's path in the export, with its content."""

Named = Sequence[tuple[StoredClip, str]]
"""Clips with the names that they have in the export."""


@dataclass(frozen=True)
class ExportOptions:
    videos: bool = False
    key_frames: bool = False
    all_actions: bool = False  # also those that a pose format does not list
    for_entrants: bool = False  # without the test labels, or anything made from them


@dataclass
class Writing:
    snapshot: Snapshot
    files: Files
    options: ExportOptions
    progress: Progress = ignore_progress
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """What is missing from the export, to the clips that it is missing for."""
    advice: list[str] = field(default_factory=list)
    """What someone who uses the export must know."""
    renamed: list[dict[str, object]] = field(default_factory=list)
    written: int = 0
    """The number of clips that the export holds."""
    columns: dict[str, Sequence[str]] = field(default_factory=dict)
    """The header of each table that has one."""
    video_paths: dict[str, str] = field(default_factory=dict)
    """Where each video is, by its hash, if `clips.jsonl` names it and its path does not."""
    hub_config: dict[str, Any] = field(default_factory=dict)
    """For the card's header, in an export for Hugging Face's hub."""

    def leave_out(self, what: str, clip: StoredClip) -> None:
        self.left_out.setdefault(what, []).append(f"{clip.split}/{clip.name}")

    def name(self, clips: Sequence[StoredClip], names: Sequence[str]) -> Named:
        """Says which clips the export holds."""
        named = list(zip(clips, names, strict=True))
        self.written = len(named)
        self.renamed = [
            {"split": clip.split.value, "clip": clip.name, "occurrence": clip.occurrence, "as": name}
            for clip, name in named
            if name != clip.name
        ]
        return named

    def table(self, path: str, rows: Iterable[Sequence[object]]) -> tuple[str, bytes]:
        rows = iter(rows)
        header = next(rows)
        self.columns[path] = [str(title) for title in header]
        return path, csv_bytes([header]) + csv_bytes(rows)

    def cannot_hold(self, clips: Iterable[StoredClip], *parts: str) -> None:
        """Lists the clips that have any of `parts`, which are keys of `_PARTS`."""
        tests = [_PARTS[part] for part in parts]
        for clip in clips:
            for what, has in tests:
                if has(clip):
                    self.leave_out(what, clip)

    def videos(self, named: Named, folder: str = "video/{split}") -> Output:
        if not self.options.videos:
            return
        for done, (clip, name) in enumerate(named):
            self.progress(done / len(named), "Copying videos")
            if clip.video:
                path = f"{folder.format(split=clip.split)}/{self.video_name(clip, name)}"
                yield path, self.files(clip.video)
            else:
                self.leave_out(NO_VIDEO, clip)

    def video_name(self, clip: StoredClip, name: str) -> str:
        has_suffix = stem_of(name) != name
        return name if has_suffix else name + self.video_suffix(clip)

    def video_suffix(self, clip: StoredClip) -> str:
        """The one in the clip's name, or else the usual one for its container."""
        suffix = PurePosixPath(clip.name).suffix.lower()
        if suffix in VIDEO_SUFFIXES:
            return suffix
        return probe(self.files(clip.video), clip.name).suffix

    def notes(self) -> list[str]:
        notes = [note_on(what, clips) for what, clips in self.left_out.items()]
        if renamed := [f"{entry['clip']} → {entry['as']}" for entry in self.renamed]:
            notes.append(note_on("Clips renamed, for a safe file name of their own", renamed))
        return notes + self.advice


NO_VIDEO = "Videos that the release lacks"

_PARTS = {
    "pose marks": ("Pose marks left out", lambda clip: has_pose_marks(clip.labels)),
    "cycles": ("Cycles left out", lambda clip: clip.labels and clip.labels.cycles),
    "poses": ("Pose sequences left out", lambda clip: clip.poses),
    "key poses": ("Key poses left out", lambda clip: clip.key_poses),
    "source": ("YouTube ids and spans left out", lambda clip: clip.source),
    "credits": (
        "Who or what placed each mark left out",
        lambda clip: clip.labels and any(mark.origin is not Origin.IMPORTED for mark in clip.labels.credits),
    ),
}
