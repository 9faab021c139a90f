"""What differs between two releases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import repeat

from replab_datasets.formats.releases.snapshot import About, Snapshot, StoredClip
from replab_datasets.labels import Labels


@dataclass(frozen=True, slots=True)
class Change:
    change: str  # added, removed or changed
    split: str
    clip: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class Comparison:
    added: int
    removed: int
    changed: int
    unchanged: int
    dataset: list[str]  # what changed apart from the clips
    clips: list[Change]


Ids = tuple[Sequence[int], Sequence[int]]
_Row = tuple[int, bytes]  # a clip's id, and its line of the snapshot


def compare(before: bytes, after: bytes, ids: Ids | None = None) -> Comparison:
    """Of two snapshots. Clips are matched by `ids`, where given, and else by split, name and occurrence."""
    old_header, *old_lines = before.splitlines()
    new_header, *new_lines = after.splitlines()
    old_ids, new_ids = ids or (repeat(0), repeat(0))
    old_rows = list(zip(old_ids, old_lines, strict=False))
    new_rows = list(zip(new_ids, new_lines, strict=False))
    # Most clips are the same line on both sides, and need no parsing.
    same = set(old_rows).intersection(new_rows)
    old, old_ids = _without(same, old_header, old_rows)
    new, new_ids = _without(same, new_header, new_rows)
    found = _compare(old, new, (old_ids, new_ids) if ids else None)
    return replace(found, unchanged=found.unchanged + len(same))


def _without(same: set[_Row], header: bytes, rows: list[_Row]) -> tuple[Snapshot, list[int]]:
    """A snapshot of the other clips, and their ids."""
    others = [row for row in rows if row not in same]
    snapshot = Snapshot.from_bytes(b"\n".join([header, *(line for _, line in others)]))
    return snapshot, [clip_id for clip_id, _ in others]


def _compare(before: Snapshot, after: Snapshot, ids: Ids | None) -> Comparison:
    old_ids, new_ids = ids or ((), ())
    old_places = {clip_id: place for place, clip_id in enumerate(old_ids)}
    # From a clip's place in `after` to the same clip's in `before`.
    partners = {place: old_places[clip_id] for place, clip_id in enumerate(new_ids) if clip_id in old_places}
    followed = set(partners.values())
    unmatched = {clip.key: clip for place, clip in enumerate(before.clips) if place not in followed}
    added, changed = [], []
    for place, clip in enumerate(after.clips):
        old = before.clips[partners[place]] if place in partners else unmatched.pop(clip.key, None)
        if old is None:
            added.append(Change("added", clip.split.value, clip.name))
        elif old != clip:
            changed.append(Change("changed", clip.split.value, clip.name, tuple(_differences(old, clip))))
    removed = [Change("removed", clip.split.value, clip.name) for clip in unmatched.values()]
    unchanged = len(after.clips) - len(added) - len(changed)
    dataset = list(_dataset_differences(before, after))
    return Comparison(len(added), len(removed), len(changed), unchanged, dataset, changed + added + removed)


def _dataset_differences(before: Snapshot, after: Snapshot) -> Iterator[str]:
    for field in fields(About):
        old, new = getattr(before.about, field.name), getattr(after.about, field.name)
        if old != new:
            yield _from_to(field.name.replace("_", " "), old, new)
    old_actions, new_actions = ({spec.name: spec for spec in each.actions} for each in (before, after))
    for name in sorted(old_actions | new_actions):
        if old_actions.get(name) != new_actions.get(name):
            yield f"action {name} {_fate(name in old_actions, name in new_actions)}"


def _differences(old: StoredClip, new: StoredClip) -> Iterator[str]:
    for part in ("split", "name", "occurrence", "action", "spelling", "count"):
        if getattr(old, part) != getattr(new, part):
            yield _from_to(part, getattr(old, part), getattr(new, part))
    for name in sorted({*old.fields, *new.fields}):
        if old.fields.get(name) != new.fields.get(name):
            yield _from_to(name, old.fields.get(name), new.fields.get(name))
    old_labels, new_labels = old.labels or Labels(), new.labels or Labels()
    marks = (
        ("pose I", old_labels.pose1, new_labels.pose1),
        ("pose II", old_labels.pose2, new_labels.pose2),
        ("cycles", old_labels.cycles, new_labels.cycles),
    )
    for part, was, now in marks:
        if was != now:
            yield f"{part}: {len({*now} - {*was})} new, {len({*was} - {*now})} gone"
    if old.labels != new.labels and old.count == new.count and all(was == now for _, was, now in marks):
        yield "the same marks, from another origin"
    for part in ("source", "video", "poses", "key_poses"):
        if getattr(old, part) != getattr(new, part):
            yield f"{part.replace('_', ' ')} {_fate(bool(getattr(old, part)), bool(getattr(new, part)))}"


def _from_to(part: str, old: object, new: object) -> str:
    return f"{part}: {'none' if old in (None, '') else old} → {'none' if new in (None, '') else new}"


def _fate(was_there: bool, is_there: bool) -> str:
    if was_there and is_there:
        return "changed"
    return "added" if is_there else "removed"
