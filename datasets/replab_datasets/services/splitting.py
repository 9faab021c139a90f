"""Split a dataset anew: seeded, by action, and with clips of one source or one person kept together."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from django.db import transaction
lazy from scipy.cluster.hierarchy import DisjointSet

from replab_core.errors import UserError
from replab_datasets.formats.fields import field_name, value_key
from replab_datasets.formats.reading.imported import some
from replab_datasets.models import Clip, ClipState, Dataset
from replab_datasets.records import Split
from replab_datasets.services.clips import lock_dataset, move_clips

Group = list[Clip]
Shares = dict[Split, float]
Placed = Iterator[tuple[Group, Split]]


@transaction.atomic
def split_anew(
    dataset: Dataset, *, test: float = 0.3, valid: float = 0, seed: int = 0, by: str = ""
) -> dict[str, int]:
    """`test` and `valid` are shares of the clips that can be scored. Gives each split's size.

    With `by`, no value of that field is in two splits, and audits and releases check that from now on.
    """
    if not (test > 0 and valid >= 0 and test + valid < 1):
        raise UserError("The test share must be above 0, and with the validation share below 1.")
    lock_dataset(dataset)
    clips = list(dataset.clips.defer("labels", "source").order_by("pk"))
    by = field_name(by) if by.strip() else ""
    shares, shuffler = {Split.TEST: test, Split.VALID: valid}, random.Random(seed)
    placed = _by_field(dataset, clips, by, shares, shuffler) if by else _by_action(clips, shares, shuffler)
    splits = {clip.pk: Split.TRAIN for clip in clips}
    splits |= {clip.pk: split for group, split in placed for clip in group}
    if Split.TEST not in splits.values():
        needed = f"it needs two values of {by} with clips" if by else "some action needs two"
        raise UserError(f"{dataset} has too few clips to split: {needed} that can be scored.")
    move_clips(dataset, splits.items())
    dataset.official_split, dataset.split_by = False, by
    dataset.save(update_fields=["official_split", "split_by"])
    return {split.value: size for split, size in Counter(splits.values()).items()}


def _by_action(clips: Sequence[Clip], shares: Shares, shuffler: random.Random) -> Placed:
    can_be_scored = _scoring_test(clips)
    by_action = defaultdict(list)
    for group in _groups(clips):
        if all(map(can_be_scored, group)):
            by_action[group[0].action_id].append(group)
    for groups in by_action.values():
        shuffler.shuffle(groups)
        size = sum(map(len, groups))
        for split, share in shares.items():
            taken = 0
            while taken < round(size * share) and len(groups) > 1:  # every action keeps a clip to learn from
                group = groups.pop()
                taken += len(group)
                yield group, split


def _by_field(
    dataset: Dataset, clips: Sequence[Clip], by: str, shares: Shares, shuffler: random.Random
) -> Placed:
    """One person does many actions, so a group is taken if it brings all of them nearer to their share."""
    names = sorted({name for clip in clips for name in clip.fields})
    if by not in names:
        known = f"Its fields: {some(names, 12)}." if names else "Import a metadata.csv to give it some."
        raise UserError(f"No clip of {dataset} has the field {by}. {known}")
    can_be_scored = _scoring_test(clips)
    groups = _groups(clips, by)
    shuffler.shuffle(groups)
    # Clips that can be scored, by action: in each group, in all, and left for training.
    actions = [Counter(clip.action_id for clip in group if can_be_scored(clip)) for group in groups]
    totals = Counter(clip.action_id for clip in clips if can_be_scored(clip))
    training = totals.copy()
    # Positions of the groups that may leave training. A clip with no value could show anyone, so it stays.
    free = [at for at, group in enumerate(groups) if actions[at] and any(by in clip.fields for clip in group)]

    def keeps_training(at: int) -> bool:
        return all(training[action] > number for action, number in actions[at].items())

    for split, share in shares.items():
        wanted = {action: share * number for action, number in totals.items()}
        taken: list[int] = []
        for at in free:
            leaves_a_group = len(taken) + 1 < len(free)
            if leaves_a_group and keeps_training(at) and _gain(actions[at], wanted) > 0:
                taken.append(at)
                training -= actions[at]
                for action, number in actions[at].items():
                    wanted[action] -= number
        if share and not taken and len(free) > 1:  # Every group is too large, so the best of them must do.
            best = max(free, key=lambda at: (keeps_training(at), _gain(actions[at], wanted)))
            taken.append(best)
            training -= actions[best]
        yield from ((groups[at], split) for at in taken)
        free = sorted({*free} - {*taken})


def _gain(actions: Counter[int | None], wanted: dict[int | None, float]) -> float:
    """How much taking these clips lowers the squared shortfall of their actions."""
    return sum(wanted[action] ** 2 - (wanted[action] - number) ** 2 for action, number in actions.items())


def _scoring_test(clips: Sequence[Clip]) -> Callable[[Clip], bool]:
    """A clip with no count, or with nothing to count from, is of use in training alone."""
    is_labels_only = not any(clip.frame_count for clip in clips)  # as Countix is, until its videos come

    def can_be_scored(clip: Clip) -> bool:
        lacks_count = clip.state == ClipState.ACCEPTED and clip.count is None
        has_input = bool(clip.frame_count or clip.video_id)
        return not lacks_count and (has_input or is_labels_only)

    return can_be_scored


def _groups(clips: Sequence[Clip], by: str = "") -> list[Group]:
    """Clips that share a YouTube id, a video, poses or a value of `by`, directly or through another clip."""
    linked = DisjointSet(range(len(clips)))
    first_with: dict[tuple[str, str], int] = {}
    for at, clip in enumerate(clips):
        links = {
            "youtube": clip.youtube_id,
            "video": clip.video_id,
            "poses": clip.poses if clip.frame_count else "",
            "field": value_key(clip.fields.get(by, "")),
        }
        for kind, value in links.items():
            if value:
                linked.merge(at, first_with.setdefault((kind, value), at))
    return [[clips[at] for at in sorted(group)] for group in linked.subsets()]
