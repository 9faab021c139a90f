"""Writes a folder that Hugging Face's `datasets.load_dataset` reads and that its hub shows."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

lazy import pyarrow as pa
lazy from pyarrow import parquet

from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.formats.writing.exporting import NO_VIDEO, Output, Writing
from replab_datasets.formats.writing.metadata import field_names
from replab_datasets.formats.writing.names import file_names
from replab_datasets.formats.writing.native import clips_file, pose_files
from replab_datasets.formats.writing.outsiders import without_user_names
from replab_datasets.labels import Labels
from replab_datasets.records import Split

SPLIT_NAMES = {Split.TRAIN: "train", Split.VALID: "validation", Split.TEST: "test"}
# `datasets` takes a folder for one of videos only if it has a file with one of these endings.
_KNOWN_SUFFIXES = frozenset({".mp4", ".mkv", ".avi", ".mov"})

Row = tuple[StoredClip, str]
"""A clip with its video's file name, or "" where the export has none."""


def write_huggingface(writing: Writing) -> Output:
    clips = writing.snapshot.clips
    writing.written = len(clips)
    fields = field_names(clips)
    rows = list(zip(clips, _video_names(writing), strict=True))
    by_split = {split: [(clip, file) for clip, file in rows if clip.split is split] for split in Split}
    by_split = {split: own for split, own in by_split.items() if own}
    is_video_folder = all(
        any(PurePosixPath(file).suffix.lower() in _KNOWN_SUFFIXES for _, file in own)
        for own in by_split.values()
    )
    has_videos = any(file for _, file in rows)
    if has_videos and not is_video_folder:
        writing.advice.append(
            "`datasets` gives each video's file name and not the video, "
            "since a split has no .mp4, .mkv, .avi or .mov file."
        )
    patterns = {}
    for split, own in by_split.items():
        folder = SPLIT_NAMES[split]
        table = f"{folder}/metadata.parquet" if is_video_folder else f"{folder}/clips.parquet"
        patterns[folder] = f"{folder}/*" if is_video_folder else table
        yield table, _parquet(own, fields, has_videos)
        for done, (clip, file) in enumerate(own):
            if file:
                writing.progress(done / len(own), "Copying videos")
                writing.video_paths[clip.video] = f"{folder}/{file}"
                yield f"{folder}/{file}", writing.files(clip.video)
    config: dict[str, Any] = {
        "config_name": "default",
        "data_files": [{"split": split, "path": pattern} for split, pattern in patterns.items()],
    }
    writing.hub_config = config | ({"features": _features(fields)} if is_video_folder else {})
    # With these, RepLab reads the export back.
    yield clips_file(writing, map(without_user_names, clips))
    yield from pose_files(writing)


def _video_names(writing: Writing) -> list[str]:
    clips = writing.snapshot.clips
    if not writing.options.videos:
        return [""] * len(clips)
    for clip in clips:
        if not clip.video:
            writing.leave_out(NO_VIDEO, clip)
    # `datasets` skips files that start with two underscores.
    plain = (replace(clip, name=clip.name.lstrip("_") or clip.name) for clip in clips)
    names = file_names(plain, lambda clip: True)
    return [
        writing.video_name(clip, name) if clip.video else "" for clip, name in zip(clips, names, strict=True)
    ]


def _parquet(rows: Sequence[Row], fields: Sequence[str], has_videos: bool) -> bytes:
    """Not JSON Lines, from which `datasets` would guess each column's type."""
    clips = [clip for clip, _ in rows]
    labels = [clip.labels or Labels() for clip in clips]
    frames = pa.list_(pa.int64())
    columns = {
        **({"file_name": pa.array([file or None for _, file in rows], pa.string())} if has_videos else {}),
        "name": pa.array([clip.name for clip in clips], pa.string()),
        "action": pa.array([clip.action or None for clip in clips], pa.string()),
        "count": pa.array([clip.count for clip in clips], pa.int64()),
        "cycles": pa.array([each.cycles for each in labels], pa.list_(frames)),
        "pose1": pa.array([each.pose1 for each in labels], frames),
        "pose2": pa.array([each.pose2 for each in labels], frames),
        **{name: pa.array([clip.fields.get(name) for clip in clips], pa.string()) for name in fields},
    }
    file = io.BytesIO()
    parquet.write_table(pa.table(columns), file)
    return file.getvalue()


def _features(fields: Sequence[str]) -> list[dict[str, Any]]:
    return [
        # Not decoded, so that rows can be read without torchcodec.
        {"name": "video", "dtype": {"video": {"decode": False}}},
        {"name": "name", "dtype": "string"},
        {"name": "action", "dtype": "string"},
        {"name": "count", "dtype": "int64"},
        {"name": "cycles", "list": {"list": "int64"}},
        {"name": "pose1", "list": "int64"},
        {"name": "pose2", "list": "int64"},
        *({"name": name, "dtype": "string"} for name in fields),
    ]
