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


def compare(before: bytes, after: bytes, ids: Ids | None = None) -> Comparison:
    """Of two snapshots. Clips are matched by `ids`, where given, and else by split, name and occurrence."""
    files = [data.splitlines() for data in (before, after)]
    rows = [
        list(zip(tags, lines[1:], strict=False))
        for tags, lines in zip(ids or (repeat(0), repeat(0)), files, strict=True)
    ]
    # Most clips are the same line on both sides, and need no parsing.
    same = set(rows[0]) & set(rows[1])
    old, new = ([row for row in side if row not in same] for side in rows)
    old_snapshot, new_snapshot = (
        Snapshot.from_bytes(b"\n".join([lines[0], *(line for _, line in side)]))
        for lines, side in zip(files, (old, new), strict=True)
    )
    found = _compare(old_snapshot, new_snapshot, ids and ([tag for tag, _ in old], [tag for tag, _ in new]))
    return replace(found, unchanged=found.unchanged + len(same))


def _compare(before: Snapshot, after: Snapshot, ids: Ids | None) -> Comparison:
    partners: dict[int, int] = {}
    if ids:
        old_places = {clip_id: place for place, clip_id in enumerate(ids[0])}
        partners = {
            place: old_places[clip_id] for place, clip_id in enumerate(ids[1]) if clip_id in old_places
        }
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
    a, b = old.labels or Labels(), new.labels or Labels()
    marks = (("pose I", a.pose1, b.pose1), ("pose II", a.pose2, b.pose2), ("cycles", a.cycles, b.cycles))
    for part, was, now in marks:
        if was != now:
            yield f"{part}: {len({*now} - {*was})} new, {len({*was} - {*now})} gone"
    if old.labels != new.labels and a.count == b.count and all(was == now for _, was, now in marks):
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
