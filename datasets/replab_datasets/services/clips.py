"""Change clips' labels, state, action, fields and split."""

from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import Max, QuerySet

from replab_core.errors import UserError
from replab_datasets.formats.fields import clean_fields, field_name
from replab_datasets.labels import Labels, same_pose_marks
from replab_datasets.models import Action, Clip, ClipState, Dataset
from replab_datasets.records import Split, free_occurrence
from replab_datasets.services.bulk import update_rows


def accept_labels(clip: Clip, labels: Labels) -> None:
    """From now on, releases of this clip hold these labels."""
    before = clip.accepted_labels or Labels()
    # An import may have put marks past the end, and they must not keep others from being mended.
    new_frames = {mark.frame for mark in labels.marks()} - {mark.frame for mark in before.marks()}
    last = max(new_frames, default=0)
    if clip.frame_count and last >= clip.frame_count:
        raise UserError(f"{clip} has a mark on frame {last}, but its last frame is {clip.frame_count - 1}.")
    if (clip.video_id or clip.poses) and not same_pose_marks(labels, before):
        clip.key_poses = ""  # they show the marks as they were imported; releases keep their copies
    clip.labels, clip.count = labels.to_json(), labels.count
    clip.state, clip.note = ClipState.ACCEPTED, ""
    clip.save(update_fields=["labels", "count", "state", "note", "key_poses"])


def set_state(clip: Clip, state: ClipState, note: str = "") -> None:
    """Its labels stay, but only an accepted clip's go into a release."""
    if state == ClipState.ACCEPTED and clip.labels is None:
        raise UserError(f"{clip} has no labels to accept.")
    clip.state, clip.note = state, note
    clip.save(update_fields=["state", "note"])


def set_action(clips: QuerySet[Clip], action: Action | None) -> int:
    return clips.exclude(action=action).update(action=action, spelling="")


@transaction.atomic
def set_fields(clips: QuerySet[Clip], changes: Mapping[str, str]) -> int:
    """An empty value removes its field. Fields that are not named stay."""
    named, values = set(map(field_name, changes)), clean_fields(changes)
    changed = []
    for pk, before in clips.select_for_update(of=["self"], no_key=True).values_list("pk", "fields"):
        after = {name: value for name, value in before.items() if name not in named} | values
        if after != before:
            changed.append((clean_fields(after), pk))
    update_rows(Clip, ["fields"], changed)
    return len(changed)


def lock_dataset(dataset: Dataset) -> None:
    """Held to the end of the transaction, so that the dataset's writers take turns."""
    Dataset.objects.select_for_update(no_key=True).filter(pk=dataset.pk).first()


def next_occurrence(dataset: Dataset, split: str, name: str) -> int:
    last = dataset.clips.filter(split=split, name=name).aggregate(last=Max("occurrence"))["last"]
    return 0 if last is None else last + 1


@transaction.atomic
def move_clips(dataset: Dataset, moves: Iterable[tuple[int, Split]]) -> int:
    """Put clips, by id, in other splits. Any move makes the dataset's split our own, for good."""
    lock_dataset(dataset)
    wanted = dict(moves)
    rows = list(dataset.clips.values_list("pk", "split", "name", "occurrence"))
    taken = {(split, name, occurrence) for _, split, name, occurrence in rows}
    moved = []
    for pk, old_split, name, old_occurrence in rows:
        split = str(wanted.get(pk, old_split))
        if split != old_split:
            occurrence = free_occurrence(taken, split, name, old_occurrence)
            taken.add((split, name, occurrence))
            moved.append((split, occurrence, pk))
    update_rows(Clip, ("split", "occurrence"), moved)
    if moved:
        forget_official_split(dataset)
    return len(moved)


def forget_official_split(dataset: Dataset) -> None:
    dataset.official_split = False
    dataset.save(update_fields=["official_split"])
