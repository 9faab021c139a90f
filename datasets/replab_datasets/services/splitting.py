"""Split a dataset anew: seeded, by action, and with clips of one source kept together."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from replab_core.errors import UserError
from replab_datasets.models import Clip, ClipState, Dataset
from replab_datasets.records import Split
from replab_datasets.services.clips import forget_official_split, move_clips


def split_anew(dataset: Dataset, *, test: float = 0.3, valid: float = 0, seed: int = 0) -> dict[str, int]:
    """`test` and `valid` are shares of the clips that can be scored. Gives each split's size."""
    if not (test > 0 and valid >= 0 and test + valid < 1):
        raise UserError("The test share must be above 0, and with the validation share below 1.")
    clips = list(dataset.clips.defer("labels", "source").order_by("pk"))
    splits = {clip.pk: Split.TRAIN for clip in clips}
    shuffler = random.Random(seed)
    for groups in _scorable_groups_by_action(clips):
        shuffler.shuffle(groups)
        size = sum(map(len, groups))
        for split, share in ((Split.TEST, test), (Split.VALID, valid)):
            taken = 0
            while taken < round(size * share) and len(groups) > 1:  # every action keeps a clip to learn from
                group = groups.pop()
                splits |= dict.fromkeys((clip.pk for clip in group), split)
                taken += len(group)
    if Split.TEST not in splits.values():
        raise UserError(f"{dataset} has too few clips to split: some action needs two that can be scored.")
    move_clips(dataset, splits.items())
    forget_official_split(dataset)
    return {split.value: size for split, size in Counter(splits.values()).items()}


def _scorable_groups_by_action(clips: Sequence[Clip]) -> list[list[list[Clip]]]:
    """A clip with no count, or with nothing to count from, is of use in training alone."""
    has_input = any(clip.frame_count for clip in clips)

    def can_be_scored(clip: Clip) -> bool:
        lacks_count = clip.state == ClipState.ACCEPTED and clip.count is None
        return not lacks_count and bool(clip.frame_count or clip.video_id or not has_input)

    by_action = defaultdict(list)
    for group in _groups(clips):
        if all(map(can_be_scored, group)):
            by_action[group[0].action_id].append(group)
    return list(by_action.values())


def _groups(clips: Sequence[Clip]) -> list[list[Clip]]:
    """Clips that share a YouTube id, a video or poses, directly or through another clip."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and rarely needed

    linked = DisjointSet(range(len(clips)))
    first_with: dict[str, int] = {}
    for at, clip in enumerate(clips):
        for source in filter(None, (clip.youtube_id, clip.video_id, clip.frame_count and clip.poses)):
            linked.merge(at, first_with.setdefault(str(source), at))
    return [[clips[at] for at in sorted(group)] for group in linked.subsets()]
