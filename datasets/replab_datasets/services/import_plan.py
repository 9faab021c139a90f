"""Works out what an import would change. The preview shows this plan, and the import carries it out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from replab_core.digest import sha256_of
from replab_core.errors import UserError
from replab_core.progress import Progress
from replab_datasets import storage
from replab_datasets.actions import ActionSpec
from replab_datasets.audit.clip_facts import Coverage
from replab_datasets.formats.reading.finding import Candidate
from replab_datasets.formats.reading.imported import Imported, Vocabulary, kinetics_label, note_on, stem_of
from replab_datasets.formats.reading.merging import Merger, OnConflict
from replab_datasets.formats.reading.placing import place_in_dataset
from replab_datasets.formats.releases.snapshot import StoredClip, json_lines
from replab_datasets.labels import Origin
from replab_datasets.models import ClipState, Dataset
from replab_datasets.records import ClipRecord, Source, free_occurrence
from replab_datasets.services.import_matching import match_clips, row_of, splits_of
from replab_datasets.services.live_clips import LiveClip, live_clips
lazy from replab_vision.video.numbered import as_one_file
lazy from replab_vision.video.probe import probe


@dataclass
class Staged:
    """An import whose files have been read and hashed."""

    imported: Imported
    clips: list[StoredClip] = field(default_factory=list)
    coverage: dict[str, Coverage] = field(default_factory=dict)


@dataclass
class Plan:
    new: list[StoredClip] = field(default_factory=list)
    new_from: list[str] = field(default_factory=list)  # each new clip's `row_of`
    changed: list[tuple[LiveClip, StoredClip]] = field(default_factory=list)
    conflicts: list[tuple[LiveClip, list[str]]] = field(default_factory=list)
    unchanged: int = 0
    new_actions: tuple[ActionSpec, ...] = ()
    notes: list[str] = field(default_factory=list)

    def conflicts_hash(self) -> str:
        """Changes when anyone touches what replacing would overwrite."""
        at_stake = json_lines([live.state, live.clip.to_json()] for live, _ in self.conflicts)
        return sha256_of(at_stake)


def stage(imported: Imported, dataset: Dataset | None, progress: Progress, store: bool) -> Staged:
    """Done before the transaction, so that nobody waits for the database while files are copied."""
    if imported.mentions:
        known = [_candidate(live) for live in live_clips(dataset)] if dataset else []
        imported = place_in_dataset(imported, known)
    staged, records = Staged(imported), imported.collection.clips
    _check_videos(records)
    put_bytes = storage.put_bytes if store else sha256_of
    put_file = storage.put_file if store else sha256_of
    for done, record in enumerate(records):
        key = (record.split, record.name, record.occurrence)
        clip = StoredClip(
            *key, record.action, record.spelling, record.labels, record.source, fields=record.fields
        )
        if record.video or record.poses or record.key_poses:
            progress(done / len(records), "Storing files" if store else "Reading files")
        if record.video:
            clip.video = _put_video(record.video.path(), record.name, put_file)
        if record.poses:
            poses = record.poses()
            clip.poses = put_bytes(poses.to_bytes())
            staged.coverage[clip.poses] = Coverage.of(poses.found)
        if record.key_poses:
            key_poses = record.key_poses()
            clip.key_poses = put_bytes(key_poses.to_bytes())
            staged.coverage[clip.key_poses] = Coverage(len(key_poses), len(key_poses))
        staged.clips.append(clip)
    return staged


def _candidate(live: LiveClip) -> Candidate:
    return Candidate(live.clip.record(storage.local_path), splits_of(live), id=live.id)


def _put_video(path: Path, name: str, put_file: Callable[[Path], str]) -> str:
    with as_one_file(path, name) as file:
        return put_file(file)


def _check_videos(records: Sequence[ClipRecord]) -> None:
    for record in records:
        if record.video:
            probe(record.video.path(), record.name)


def make_plan(
    staged: Staged, existing: Sequence[LiveClip], actions: Sequence[ActionSpec], on_conflict: OnConflict
) -> Plan:
    plan, imported = Plan(), staged.imported
    vocabulary = Vocabulary(actions, offered=imported.collection.actions)
    incoming = [_renamed(clip, vocabulary) for clip in staged.clips]
    matches = match_clips(imported, incoming, existing)
    pairs = list(zip(incoming, matches, strict=True))
    taken = {live.clip.key for live in existing}
    for theirs, live in pairs:
        theirs = _completed(theirs, live.clip if live else theirs, imported, vocabulary)
        if live:
            _merge(plan, live, theirs, staged, on_conflict)
            continue
        plan.new_from.append(row_of(theirs))
        if theirs.key in taken:  # by a namesake
            theirs = replace(theirs, occurrence=free_occurrence(taken, *theirs.key))
        taken.add(theirs.key)
        plan.new.append(theirs)
    if imported.has_lookups:
        # A table of ids or classes also speaks of clips that this import does not list.
        listed = {live.id for live in matches if live}
        for other in existing:
            theirs = _completed(StoredClip(*other.clip.key), other.clip, imported, vocabulary)
            if other.id not in listed and (theirs.source or theirs.action):
                _merge(plan, other, theirs, staged, on_conflict)
        if not (plan.new or plan.changed or plan.unchanged or plan.conflicts):
            raise UserError(
                "This table completes clips that a dataset has already, and it names none of this one's. "
                "Import their labels first."
            )
    used = {clip.action for clip in plan.new} | {clip.action for _, clip in plan.changed}
    plan.new_actions = vocabulary.specs(used - {action.name for action in actions})
    plan.notes = list(_differences_kept([(theirs, live.clip) for theirs, live in pairs if live]))
    return plan


def _differences_kept(pairs: Sequence[tuple[StoredClip, StoredClip]]) -> Iterator[str]:
    moved = [ours.name for theirs, ours in pairs if theirs.split != ours.split]
    other_cuts = [
        ours.name
        for theirs, ours in pairs
        if theirs.source and ours.source and theirs.source.span != ours.source.span
    ]
    if moved:
        yield note_on("Clips that were moved to another split, and stay there", moved)
    if other_cuts:
        yield note_on("Clips that keep the span they have, and its labels", other_cuts)


def _renamed(clip: StoredClip, vocabulary: Vocabulary) -> StoredClip:
    """With the name that this dataset has for its action."""
    action = vocabulary.name_of(clip.action)
    return clip if action == clip.action else replace(clip, action=action)


def _completed(clip: StoredClip, known: StoredClip, imported: Imported, vocabulary: Vocabulary) -> StoredClip:
    """With the YouTube id and the class that the import's tables give it. `known` is the clip so far."""
    if not imported.has_lookups:
        return clip
    source = known.source
    youtube_id = None if clip.source else imported.youtube_ids.get(stem_of(clip.name))
    if youtube_id:
        is_known = source and source.youtube_id == youtube_id
        clip = replace(clip, source=source if is_known else Source(youtube_id))
    # Kinetics has renamed classes since Countix was made, so its table only fills gaps.
    label = kinetics_label(imported.kinetics_labels, source)
    if label and not clip.action:
        clip = replace(
            clip,
            action=known.action or vocabulary.name_of(label),
            spelling=known.spelling if known.action else label,
        )
    return clip


def _merge(plan: Plan, live: LiveClip, theirs: StoredClip, staged: Staged, on_conflict: OnConflict) -> None:
    ours = live.clip
    if theirs.poses and ours.poses:
        # Poses in pixels from the clip's own video beat published ones, and any beat none.
        ours_are_from_video = live.has_video_poses and theirs.video in ("", ours.video)
        if ours_are_from_video or not staged.coverage[theirs.poses].found:
            theirs = replace(theirs, poses="")
    credits = ours.labels.credits if ours.labels else ()
    has_own_marks = any(mark.origin is not Origin.IMPORTED for mark in credits)
    worked_on = has_own_marks or live.state not in (ClipState.TODO, ClipState.ACCEPTED)
    merger = Merger(overwrite=on_conflict is OnConflict.REPLACE)
    merged = merger.clip(ours, theirs, worked_on)
    if merger.differing:
        plan.conflicts.append((live, merger.differing))
    if merged != ours:
        plan.changed.append((live, merged))
    elif not merger.differing:
        plan.unchanged += 1
