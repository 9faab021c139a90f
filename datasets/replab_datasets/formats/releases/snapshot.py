"""A release's content: labels in place, and files by their hash. The same content gives the same bytes."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

from replab_core.collector import collector_paused
from replab_datasets.actions import ActionSpec
from replab_datasets.formats.fields import Fields
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Collection, FileRef, Source, Split
from replab_vision.pose.sequence import KeyPoses, PoseSequence

SCHEMA_VERSION = 1

Files = Callable[[str], Path]
"""A hash to the file that has it."""

_SPLIT_ORDER = {split: place for place, split in enumerate(Split)}
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


@dataclass(slots=True)
class StoredClip:
    """A `ClipRecord` whose files are named by SHA-256, or by "" where it has none."""

    split: Split
    name: str
    occurrence: int = 0
    action: str = ""
    spelling: str = ""
    labels: Labels | None = None
    source: Source | None = None
    video: str = ""
    poses: str = ""
    key_poses: str = ""
    fields: Fields = field(default_factory=dict)

    @property
    def key(self) -> tuple[Split, str, int]:
        return self.split, self.name, self.occurrence

    @property
    def order(self) -> tuple[int, str, int]:
        return _SPLIT_ORDER[self.split], self.name, self.occurrence

    @property
    def count(self) -> int | None:
        return self.labels.count if self.labels else None

    def to_json(self) -> dict[str, Any]:
        data = {
            "split": self.split,
            "name": self.name,
            "occurrence": self.occurrence,
            "action": self.action,
            "spelling": self.spelling,
            "labels": self.labels.to_json() if self.labels else None,
            "source": source_to_json(self.source),
            "video": self.video,
            "poses": self.poses,
            "key_poses": self.key_poses,
        }
        # Only where there are any, so that a clip without them has the bytes that it had in every version.
        return data | {"fields": dict(sorted(self.fields.items()))} if self.fields else data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        labels = Labels.from_json(data["labels"]) if data["labels"] else None
        parsed: dict[str, Any] = {
            "split": Split(data["split"]),
            "labels": labels,
            "source": source_from_json(data["source"]),
        }
        return cls(**data | parsed)

    def record(self, files: Files) -> ClipRecord:
        return ClipRecord(
            *self.key,
            action=self.action,
            spelling=self.spelling,
            labels=self.labels,
            source=self.source,
            video=FileRef(partial(files, self.video), self.video) if self.video else None,
            poses=partial(load_poses, files, self.poses) if self.poses else None,
            key_poses=partial(load_key_poses, files, self.key_poses) if self.key_poses else None,
            fields=self.fields,
        )


@dataclass(frozen=True)
class About:
    description: str = ""
    credit: str = ""
    licence: str = ""
    synthetic: bool = False
    official_split: bool = False
    split_by: str = ""  # the field of which no value may be in two splits

    def to_json(self) -> dict[str, Any]:
        data = asdict(self)
        if not self.split_by:
            del data["split_by"]  # as with a clip's fields
        return data


@dataclass(frozen=True)
class Snapshot:
    about: About
    actions: tuple[ActionSpec, ...]
    clips: tuple[StoredClip, ...]

    def header(self) -> dict[str, Any]:
        actions = [asdict(action) for action in sorted(self.actions, key=lambda action: action.name)]
        return {"schema_version": SCHEMA_VERSION, "about": self.about.to_json(), "actions": actions}

    def to_bytes(self) -> bytes:
        return json_lines([self.header()]) + json_lines(clip.to_json() for clip in self.clips)

    @classmethod
    @collector_paused()
    def from_bytes(cls, data: bytes) -> Self:
        lines = map(json.loads, data.splitlines())
        header = next(lines)
        actions = tuple(map(action_from_json, header["actions"]))
        return cls(About(**header["about"]), actions, tuple(map(StoredClip.from_json, lines)))

    def collection(self, files: Files) -> Collection:
        return Collection(
            self.actions, tuple(clip.record(files) for clip in self.clips), self.about.synthetic
        )


def json_lines(values: Iterable[object]) -> bytes:
    return b"".join(f"{_compact(value)}\n".encode() for value in values)


def action_from_json(data: dict[str, Any]) -> ActionSpec:
    return ActionSpec(data["name"], data["pose1"], data["pose2"], tuple(data["spellings"]))


def source_to_json(source: Source | None) -> dict[str, Any] | None:
    if source is None:
        return None
    return {
        "youtube_id": source.youtube_id,
        "span": source.span,
        "kinetics_span": source.kinetics_span,
        "repetition_span": source.repetition_span,
        "repetition_count": source.repetition_count,
    }


def source_from_json(data: dict[str, Any] | None) -> Source | None:
    def span(values: list[float] | None) -> tuple[float, float] | None:
        # Always floats, since 17 and 17.0 would hash differently.
        return (float(values[0]), float(values[1])) if values else None

    if not data:
        return None
    spans = span(data.get("span")), span(data.get("kinetics_span")), span(data.get("repetition_span"))
    return Source(data["youtube_id"], *spans, data.get("repetition_count"))


def load_poses(files: Files, sha256: str) -> PoseSequence:
    return PoseSequence.from_bytes(files(sha256).read_bytes())


def load_key_poses(files: Files, sha256: str) -> KeyPoses:
    return KeyPoses.from_bytes(files(sha256).read_bytes())
