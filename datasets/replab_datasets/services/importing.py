"""Import into a dataset: all of it or nothing, and a second time changes nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.db import transaction

from replab_core.collector import collector_paused
from replab_core.errors import Conflict
from replab_core.progress import Progress, ignore_progress, within
from replab_datasets.actions import STANDARD_ACTIONS, ActionSpec, names_by_spelling, spelling_key
from replab_datasets.events import poses_ready
from replab_datasets.formats.published_sets import recognise
from replab_datasets.formats.reading.imported import Imported, some
from replab_datasets.formats.reading.merging import OnConflict
from replab_datasets.formats.releases.snapshot import StoredClip, source_to_json
from replab_datasets.models import Action, Clip, ClipState, Dataset, Video
from replab_datasets.records import Split
from replab_datasets.services.bulk import insert_rows, update_rows
from replab_datasets.services.clips import lock_dataset
from replab_datasets.services.datasets import check_name, create_dataset
from replab_datasets.services.import_plan import Plan, Staged, make_plan, stage
from replab_datasets.services.live_clips import LiveClip, live_clips, remember_coverage
from replab_datasets.services.videos import set_video

MAX_CONFLICTS_LISTED = 200

_COLUMNS = (
    *("action", "spelling", "labels", "count", "source", "youtube_id"),
    *("poses", "key_poses", "fields", "state", "frame_count"),
)


@dataclass(frozen=True)
class ImportReport:
    layout: str
    clips: dict[str, int]  # the rows of each split
    clips_without_row: int
    key_poses: int
    pose_sequences: int
    videos: int
    actions: dict[str, int]
    new_actions: list[str]
    new: int
    changed: int
    unchanged: int
    conflicting: int
    conflicts: list[dict[str, Any]]  # the first few
    conflicts_hash: str
    notes: list[str]
    field_names: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def facts(self) -> list[tuple[str, str]]:
        """For people: each figure that is not 0, with its title."""

        def listed(numbers: dict[str, int]) -> str:
            return ", ".join(f"{number:,} {what}" for what, number in numbers.items() if number)

        files = {"key poses": self.key_poses, "pose sequences": self.pose_sequences, "videos": self.videos}
        fates = {"new": self.new, "changed": self.changed, "unchanged": self.unchanged}
        facts = {
            "Layout": self.layout,
            "Rows": listed({split.value: self.clips.get(split, 0) for split in Split}),
            "With them": listed(files | {"clips with key poses and no row": self.clips_without_row}),
            "Fields": some(self.field_names, 12),
            "New actions": some(self.new_actions, 12),
            "Clips": listed(fates | {"in conflict": self.conflicting}),
        }
        return [(title, text) for title, text in facts.items() if text]


def known_actions(dataset: Dataset | None) -> tuple[ActionSpec, ...]:
    return tuple(action.spec for action in dataset.actions.all()) if dataset else STANDARD_ACTIONS


@collector_paused()
def preview_import(
    dataset: Dataset | None, imported: Imported, progress: Progress = ignore_progress
) -> ImportReport:
    """Changes and stores nothing. Clips that conflict are counted as if they were kept."""
    staged = stage(imported, dataset, progress, store=False)
    existing = live_clips(dataset) if dataset else []
    return _report(staged, make_plan(staged, existing, known_actions(dataset), OnConflict.KEEP))


@collector_paused()
def import_into(
    target: Dataset | str,
    imported: Imported,
    *,
    on_conflict: OnConflict = OnConflict.ASK,
    conflicts_seen: str = "",
    progress: Progress = ignore_progress,
) -> tuple[Dataset, ImportReport]:
    """`target` is a dataset, or the name of one to create. `conflicts_seen` is a preview's hash."""
    if isinstance(target, str):
        check_name(target, "A dataset")
    old_dataset = target if isinstance(target, Dataset) else None
    staged = stage(imported, old_dataset, within(progress, 0, 0.9), store=True)
    imported = staged.imported
    progress(0.9, "Saving clips")
    with transaction.atomic():
        dataset = target if isinstance(target, Dataset) else _create(target, imported)
        lock_dataset(dataset)
        existing = live_clips(dataset, lock=True)
        plan = make_plan(staged, existing, known_actions(dataset), on_conflict)
        if plan.conflicts and on_conflict is OnConflict.ASK:
            raise Conflict(_conflict_message(dataset, plan))
        overwrites = plan.conflicts and on_conflict is OnConflict.REPLACE
        if overwrites and conflicts_seen not in ("", plan.conflicts_hash()):
            raise Conflict(
                f"Nothing was imported, since {dataset} has changed since the preview. Preview it again."
            )
        _save(dataset, staged, plan)
        _describe(dataset, imported, plan, existing)
    return dataset, _report(staged, plan)


def _create(name: str, imported: Imported) -> Dataset:
    """An export's own description of a standard action goes before the standard one."""
    own = imported.collection.actions
    taken = names_by_spelling(own)
    standard = [spec for spec in STANDARD_ACTIONS if taken.keys().isdisjoint(names_by_spelling([spec]))]
    described = [spec for spec in own if spec.pose1 or spec.pose2 or spec.spellings]
    return create_dataset(name, actions=standard + described)


def _conflict_message(dataset: Dataset, plan: Plan) -> str:
    examples = some([f"{live.clip.name} ({', '.join(parts)})" for live, parts in plan.conflicts])
    return (
        f"Nothing was imported, since {dataset} has other values for {examples}. "
        "Choose whether to keep or replace them (--on-conflict keep or replace)."
    )


def _save(dataset: Dataset, staged: Staged, plan: Plan) -> None:
    action_ids = _add_actions(dataset, plan.new_actions)
    remember_coverage(staged.coverage)

    def content(clip: StoredClip, was: LiveClip | None) -> tuple[Any, ...]:
        """The values of `_COLUMNS`."""
        state, frame_count = (was.state, was.frame_count) if was else (ClipState.TODO.value, 0)
        old_labels = was.clip.labels if was else None
        if clip.labels != old_labels:
            state = ClipState.ACCEPTED.value
        has_prepared_video = was and was.rate
        if clip.poses in staged.coverage and not has_prepared_video:
            frame_count = staged.coverage[clip.poses].frames
        return (
            action_ids.get(clip.action),
            clip.spelling,
            clip.labels.to_json() if clip.labels else None,
            clip.count,
            source_to_json(clip.source),
            clip.source.youtube_id if clip.source else "",
            clip.poses,
            clip.key_poses,
            clip.fields,
            state,
            frame_count,
        )

    new_rows = (
        (dataset.pk, clip.split.value, clip.name, clip.occurrence, row, *content(clip, None))
        for clip, row in zip(plan.new, plan.new_from, strict=True)
    )
    insert_rows(Clip, ("dataset", "split", "name", "occurrence", "imported_as", *_COLUMNS), new_rows)
    update_rows(Clip, _COLUMNS, ((*content(clip, was), was.id) for was, clip in plan.changed))
    before_and_after = [(StoredClip(*clip.key), clip) for clip in plan.new if clip.video or clip.poses]
    before_and_after += [(was.clip, clip) for was, clip in plan.changed]
    _adopt_files(dataset, before_and_after)


def _add_actions(dataset: Dataset, specs: Sequence[ActionSpec]) -> dict[str, int]:
    taken = names_by_spelling(known_actions(dataset))
    for spec in specs:
        free = replace(
            spec, spellings=tuple(text for text in spec.spellings if spelling_key(text) not in taken)
        )
        Action.objects.create(dataset=dataset, **asdict(free))
        taken |= names_by_spelling([free])
    return dict(dataset.actions.values_list("name", "pk"))


def _adopt_files(dataset: Dataset, changes: Sequence[tuple[StoredClip, StoredClip]]) -> None:
    videos = {clip.key: clip.video for was, clip in changes if clip.video != was.video}
    posed = [clip.key for was, clip in changes if clip.poses != was.poses]
    if not videos and not posed:
        return
    ids = {tuple(key): pk for pk, *key in dataset.clips.values_list("pk", "split", "name", "occurrence")}
    for key, sha256 in videos.items():
        set_video(dataset.clips.get(pk=ids[key]), Video.objects.get_or_create(sha256=sha256)[0])
    if clip_ids := [ids[key] for key in posed]:
        transaction.on_commit(lambda: poses_ready.send(Clip, dataset=dataset, clip_ids=clip_ids))


def _describe(dataset: Dataset, imported: Imported, plan: Plan, existing: Sequence[LiveClip]) -> None:
    dataset.refresh_from_db()
    about, was_empty = imported.about, not existing
    if plan.new:
        was_official = was_empty or dataset.official_split
        dataset.official_split = was_official and _keeps_published_split(imported, plan, existing)
        dataset.synthetic |= about.synthetic
        if about.credit not in dataset.credit:
            dataset.credit = "\n".join(filter(None, (dataset.credit, about.credit)))
    if was_empty:  # Another source's licence says nothing of the clips that were here before.
        dataset.description = dataset.description or about.description
        dataset.licence = dataset.licence or about.licence
        dataset.split_by = about.split_by
    dataset.save(
        update_fields=["official_split", "split_by", "synthetic", "credit", "description", "licence"]
    )


def _keeps_published_split(imported: Imported, plan: Plan, existing: Sequence[LiveClip]) -> bool:
    if not imported.about.official_split:
        return False
    published = recognise([*(live.clip for live in existing), *plan.new])
    # Our own export may hold corrected rows, and its manifest knows whether any clip has moved.
    is_whole_export = imported.layout == "replab" and not existing
    return published is not None and (is_whole_export or published.has_split(plan.new))


def _report(staged: Staged, plan: Plan) -> ImportReport:
    imported, clips = staged.imported, staged.clips
    return ImportReport(
        layout=imported.layout,
        clips=imported.rows_by_split(),
        clips_without_row=len(imported.without_row),
        key_poses=sum(staged.coverage[clip.key_poses].frames for clip in clips if clip.key_poses),
        pose_sequences=sum(bool(clip.poses) for clip in clips),
        videos=sum(bool(clip.video) for clip in clips),
        actions=dict(Counter(clip.action for clip in clips if clip.action).most_common()),
        new_actions=[spec.name for spec in plan.new_actions],
        new=len(plan.new),
        changed=len(plan.changed),
        unchanged=plan.unchanged,
        conflicting=len(plan.conflicts),
        conflicts=[
            {"id": live.id, "split": live.clip.split.value, "clip": live.clip.name, "differs_in": parts}
            for live, parts in plan.conflicts[:MAX_CONFLICTS_LISTED]
        ],
        conflicts_hash=plan.conflicts_hash(),
        notes=[*imported.notes, *plan.notes],
        field_names=sorted({name for clip in clips for name in clip.fields}),
    )
