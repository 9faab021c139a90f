"""Find clips, and change their labels, state, action and split."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Max, QuerySet, Subquery

from replab_core.errors import Conflict, UserError
from replab_datasets.labels import Labels
from replab_datasets.models import Action, Clip, ClipState, Dataset
from replab_datasets.models.audits import Finding
from replab_datasets.records import Split
from replab_datasets.services.bulk import update_rows

NO_ACTION = "-"
ANY_FINDING = "any"


def search_clips(
    dataset: Dataset,
    *,
    search: str = "",
    split: str = "",
    action: str = "",
    state: str = "",
    finding: str = "",
) -> QuerySet[Clip]:
    clips = dataset.clips.order_by("pk")
    if search:
        # Ids first, which indexes alone can give: reading every row takes ten times as long.
        ids = dataset.clips.values("pk")
        clips = clips.filter(pk__in=ids.filter(name__icontains=search).union(ids.filter(youtube_id=search)))
    if split:
        clips = clips.filter(split=split)
    if action == NO_ACTION:
        clips = clips.filter(action=None)
    elif action:
        clips = clips.filter(action=Subquery(dataset.actions.filter(name=action).values("pk")))
    if state:
        clips = clips.filter(state=state)
    if finding:
        findings = Finding.objects.all() if finding == ANY_FINDING else Finding.objects.filter(code=finding)
        clips = clips.filter(pk__in=findings.values("clip"))
    return clips


def accept_labels(clip: Clip, labels: Labels) -> None:
    """From now on, releases of this clip hold these labels."""
    # An import may have put marks past the end, and they must not keep others from being mended.
    earlier = {mark.frame for mark in (clip.accepted_labels or Labels()).marks()}
    last = max({mark.frame for mark in labels.marks()} - earlier, default=0)
    if clip.frame_count and last >= clip.frame_count:
        raise UserError(f"{clip} has a mark on frame {last}, but its last frame is {clip.frame_count - 1}.")
    clip.labels, clip.count, clip.state, clip.note = labels.to_json(), labels.count, ClipState.ACCEPTED, ""
    clip.save(update_fields=["labels", "count", "state", "note"])


def set_state(clip: Clip, state: ClipState, note: str = "") -> None:
    """Its labels stay, but only an accepted clip's go into a release."""
    if state == ClipState.ACCEPTED and clip.labels is None:
        raise UserError(f"{clip} has no labels to accept.")
    clip.state, clip.note = state, note
    clip.save(update_fields=["state", "note"])


def set_action(clips: QuerySet[Clip], action: Action | None) -> int:
    return clips.exclude(action=action).update(action=action, spelling="")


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
    taken, moved = {row[1:] for row in rows}, []
    for pk, old_split, name, occurrence in rows:
        if (split := str(wanted.get(pk, old_split))) != old_split:
            while (split, name, occurrence) in taken:
                occurrence += 1
            taken.add((split, name, occurrence))
            moved.append((split, occurrence, pk))
    update_rows(Clip, ("split", "occurrence"), moved)
    if moved:
        forget_official_split(dataset)
    return len(moved)


def forget_official_split(dataset: Dataset) -> None:
    dataset.official_split = False
    dataset.save(update_fields=["official_split"])


@transaction.atomic
def delete_clips(dataset: Dataset, clips: QuerySet[Clip], *, with_labels: bool = False) -> int:
    """Releases keep their copies."""
    worked_on = clips.exclude(state=ClipState.TODO, labels__isnull=True).count()
    if worked_on and not with_labels:
        raise Conflict(f"{worked_on} of these clips have been worked on. Confirm that their labels go too.")
    _, deleted = clips.only("pk").delete()
    if deleted:
        forget_official_split(dataset)
    return deleted.get("datasets.Clip", 0)
