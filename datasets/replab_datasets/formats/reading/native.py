"""Reads RepLab's own format, which is trusted no more than any other."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from safetensors import SafetensorError

from replab_core.digest import sha256_of
from replab_core.errors import UserError
from replab_datasets.actions import ActionSpec, spelling_key
from replab_datasets.formats.fields import MAX_FIELD_NAME, clean_fields
from replab_datasets.formats.reading.countix import MAX_SECONDS, YOUTUBE_ID
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.imported import MAX_ACTION_NAME, MAX_CLIPS, ImportBuilder, Vocabulary
from replab_datasets.formats.reading.table import MAX_TABLE_BYTES, MAX_TEXT, MAX_WHOLE
from replab_datasets.formats.releases.snapshot import SCHEMA_VERSION, About, StoredClip, action_from_json
from replab_datasets.formats.writing.native import CLIPS_FILE, VIDEO_FOLDER, poses_path
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Source
from replab_vision.pose.npy import MAX_FRAMES
from replab_vision.pose.sequence import KeyPoses, PoseSequence
from replab_vision.pose.skeleton import JOINT_COUNT

MAX_SENTENCE = 200
MAX_PARAGRAPHS = 100_000

_MALFORMED = (ValueError, TypeError, KeyError, IndexError, AttributeError, OverflowError, RecursionError)
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Manifest:
    about: About
    actions: tuple[ActionSpec, ...]
    video_paths: dict[str, str]  # by hash, of videos that are not named for it


def read_manifest(root: Entry) -> Manifest | None:
    """Every export of ours has one, whatever its format."""
    file = root.find("manifest.json")
    if file is None:
        return None
    text = _bytes(file)
    if b'"made_by": "RepLab"' not in text:
        return None
    try:
        manifest = json.loads(text)
        version = manifest["schema_version"]
        _need(
            version == SCHEMA_VERSION,
            f"its schema is version {version}, and this RepLab reads {SCHEMA_VERSION}",
        )
        about, actions = About(**manifest["about"]), tuple(map(action_from_json, manifest["actions"]))
        video_paths = manifest.get("video_paths", {})
        _texts(MAX_PARAGRAPHS, *video_paths.values())
        _texts(MAX_PARAGRAPHS, about.description, about.credit)
        _texts(MAX_SENTENCE, about.licence)
        _texts(MAX_FIELD_NAME, about.split_by)
        _need({type(about.synthetic), type(about.official_split)} == {bool}, "a flag is not true or false")
        for action in actions:
            _texts(MAX_ACTION_NAME, action.name)
            _texts(MAX_SENTENCE, action.pose1, action.pose2, *action.spellings)
        distinct_names = {spelling_key(action.name) for action in actions} - {""}
        _need(len(distinct_names) == len(actions), "an action repeats")
    except _MALFORMED as error:
        raise UserError(f"{file.shown_as} cannot be read: {_cause(error)}.") from error
    return Manifest(about, actions, video_paths)


def read_native(root: Entry, table: Entry, manifest: Manifest, builder: ImportBuilder) -> None:
    builder.vocabulary = Vocabulary((), offered=manifest.actions)
    names = {"", *(action.name for action in manifest.actions)}
    folder = root.find(VIDEO_FOLDER)
    videos = {name.partition(".")[0]: file for name, file in folder.children.items()} if folder else {}
    for sha256, path in manifest.video_paths.items():
        if file := root.find(*path.split("/")):
            videos[sha256] = file
    for number, line in enumerate(_bytes(table).splitlines(), 1):
        if not line.strip():
            continue
        try:
            _need(number <= MAX_CLIPS, f"the limit is {MAX_CLIPS:,} clips")
            clip = StoredClip.from_json(json.loads(line))
            _check_clip(clip)
            _need(clip.action in names, f"the manifest has no action {clip.action!r}")
            _need(clip.key not in builder.clips, "an earlier line has the same split, name and occurrence")
        except (*_MALFORMED, UserError) as error:
            raise UserError(f"{table.shown_as}, line {number}: {_cause(error)}.") from error
        video = videos.get(clip.video)
        if clip.video and not video:
            builder.note("Videos that were not exported", clip.name)
        if clip.labels is None and clip.key_poses:
            builder.without_row.add(clip.key)
        builder.clips[clip.key] = ClipRecord(
            *clip.key,
            action=clip.action,
            spelling=clip.spelling,
            labels=clip.labels,
            source=clip.source,
            fields=clip.fields,
            video=video.as_file() if video else None,
            poses=_loader(root, clip.poses, _checked_sequence),
            key_poses=_loader(root, clip.key_poses, _checked_key_poses),
        )


def _need(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def _cause(error: Exception) -> str:
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)[:MAX_SENTENCE].rstrip(".")


def _bytes(file: Entry) -> bytes:
    if not file.path.is_file() or file.path.stat().st_size > MAX_TABLE_BYTES:
        raise UserError(f"{file.shown_as} is not a file of at most {MAX_TABLE_BYTES // 1024**3} GB.")
    return file.path.read_bytes()


def _texts(limit: int, *texts: object) -> None:
    for text in texts:
        is_fit = isinstance(text, str) and len(text) <= limit and not _UNSTORABLE.search(text)
        _need(is_fit, f"{text!r:.40} is not text of at most {limit:,} characters")


def _wholes(*numbers: object) -> None:
    for number in numbers:
        if type(number) is not int or not 0 <= number <= MAX_WHOLE:
            raise ValueError(f"{number!r:.40} is not a whole number from 0 to {MAX_WHOLE:,}")


def _check_clip(clip: StoredClip) -> None:
    _need(clip.name, "the name is empty")
    _texts(MAX_TEXT, clip.name)
    _texts(MAX_ACTION_NAME, clip.action, clip.spelling, clip.video, clip.poses, clip.key_poses)
    _wholes(clip.occurrence)
    _need(clean_fields(clip.fields) == clip.fields, "a field is empty, or its name is not in lower case")
    if (labels := clip.labels) is not None:
        _need(isinstance(labels, Labels), "the labels are not an object")
        _wholes(*labels.pose1, *labels.pose2, *(frame for cycle in labels.cycles for frame in cycle))
        _wholes(*(mark.frame for mark in labels.credits))
        if labels.stated_count is not None:
            _wholes(labels.stated_count)
        _texts(MAX_TEXT, *(text for mark in labels.credits for text in (mark.by, mark.model)))
    if clip.source:
        _check_source(clip.source)


def _check_source(source: Source) -> None:
    _need(YOUTUBE_ID.fullmatch(source.youtube_id), f"{source.youtube_id!r:.40} is not a YouTube id")
    if source.repetition_count is not None:
        _wholes(source.repetition_count)
    for start, end in filter(None, (source.span, source.kinetics_span, source.repetition_span)):
        _need(0 <= start < end <= MAX_SECONDS, f"{start:g} to {end:g} is not a span of seconds in a video")


def _loader(root: Entry, sha256: str, checked: Callable[[bytes], Any]) -> Callable[[], Any] | None:
    if not sha256:
        return None
    file = root.find(*poses_path(sha256).split("/"))
    if file is None:
        raise UserError(f"{root.shown_as} lacks {poses_path(sha256)}, which {CLIPS_FILE} names.")
    return partial(_load, file, checked)


def _load(file: Entry, checked: Callable[[bytes], Any]) -> Any:
    try:
        data = _bytes(file)
        _need(file.name.startswith(sha256_of(data)), "its name is not its SHA-256, so it is damaged")
        return checked(data)
    except (*_MALFORMED, SafetensorError) as error:
        raise UserError(f"{file.shown_as} is not a pose file: {_cause(error)}.") from error


def _array(name: str, array: np.ndarray | None, dtype: type, *shape: int) -> None:
    is_fit = array is None or (array.dtype == dtype and array.shape == shape)
    _need(is_fit and shape[0] <= MAX_FRAMES, f"{name} is not {np.dtype(dtype)} of the shape {shape}")


def _checked_sequence(data: bytes) -> PoseSequence:
    poses = PoseSequence.from_bytes(data)
    _array("landmarks", poses.landmarks, np.float32, len(poses), JOINT_COUNT, 3)
    _array("visibility", poses.visibility, np.float32, len(poses), JOINT_COUNT)
    _array("timestamps", poses.timestamps, np.float64, len(poses))
    _texts(MAX_TEXT, poses.engine)
    return poses


def _checked_key_poses(data: bytes) -> KeyPoses:
    poses = KeyPoses.from_bytes(data)
    _array("landmarks", poses.landmarks, np.float32, len(poses), JOINT_COUNT, 3)
    _array("salient", poses.salient, np.uint8, len(poses))
    _array("numbers", poses.numbers, np.int64, len(poses))
    _need(
        np.isin(poses.salient, (1, 2)).all() and (poses.numbers >= 0).all(),
        "a pose's kind or number is wrong",
    )
    _need(np.isfinite(poses.landmarks).all(), "a coordinate is not finite")
    return poses
