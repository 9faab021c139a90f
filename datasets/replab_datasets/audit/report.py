"""The whole audit: findings about clips, and an overview of the dataset."""

from collections.abc import Iterable, Iterator, Sequence

from replab_core.collector import collector_paused
from replab_datasets.actions import ActionSpec
from replab_datasets.audit.clip_checks import check_clip
from replab_datasets.audit.clip_facts import ClipFacts
from replab_datasets.audit.codes import CODES, Found
from replab_datasets.audit.dataset_checks import check_actions, check_key_poses, check_twins, shared_values
from replab_datasets.records import Split

_SPLIT_TITLES = {Split.TRAIN: "training", Split.VALID: "validation", Split.TEST: "test"}
_PLACE = {code: place for place, code in enumerate(CODES)}


@collector_paused()
def find_defects(
    audited: Sequence[ClipFacts], actions: Sequence[ActionSpec], split_by: str = ""
) -> list[Found]:
    alone = (Found(at, *finding) for at, facts in enumerate(audited) for finding in check_clip(facts))
    return in_order(
        [
            *alone,
            *check_twins(audited),
            *shared_values(audited, split_by),
            *check_key_poses(audited),
            *check_actions(audited, actions),
        ]
    )


def in_order(findings: Iterable[Found]) -> list[Found]:
    return sorted(findings, key=lambda found: (_PLACE[found.code], found.position))


def overview(audited: Sequence[ClipFacts], split_by: str = "") -> Iterator[str]:
    """What is true of the dataset and the fault of no one clip."""
    clips = [facts.clip for facts in audited]
    for split in Split:
        members = [facts for facts in audited if facts.clip.split is split]
        covered = [facts.coverage for facts in members if facts.coverage]
        frames, found = sum(each.frames for each in covered), sum(each.found for each in covered)
        if not members:
            yield f"There is no {_SPLIT_TITLES[split]} split."
        elif found < frames:
            yield f"{1 - found / frames:.1%} of the {frames:,} {_SPLIT_TITLES[split]} frames have no pose."
    if unknown := sum(clip.source is None for clip in clips):
        yield f"{unknown:,} of {len(clips):,} clips have no YouTube id, so a shared source could go unseen."
    lacking = sum(split_by not in clip.fields for clip in clips) if split_by else 0
    if lacking:
        yield f"The split is by {split_by}, which {lacking:,} clips lack, so a shared one could go unseen."
    both = [clip.labels for clip in clips if clip.labels and clip.labels.pose1 and clip.labels.cycles]
    pairs = sum(min(len(labels.pose1), len(labels.pose2)) for labels in both)
    cycles = sum(len(labels.cycles) for labels in both)
    if pairs < cycles:
        yield f"Pose marks cover only some repetitions: {pairs:,} pairs for {cycles:,} cycles."
    if unmatched := sum(map(_key_poses_differ_from_marks, audited)):
        yield f"In {unmatched:,} clips the key poses do not match the marks one to one. They are kept apart."


def _key_poses_differ_from_marks(facts: ClipFacts) -> bool:
    labels = facts.clip.labels
    if labels is None or not facts.key_pose_count:
        return False
    return facts.key_pose_count != len(labels.pose1) + len(labels.pose2)
