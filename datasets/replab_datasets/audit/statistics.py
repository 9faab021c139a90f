"""A release in numbers, as in the GMFL-Net paper's Table II. The result is plain JSON."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from replab_datasets.audit.clip_facts import ClipFacts
from replab_datasets.labels import Labels, Origin
from replab_datasets.records import Split

COUNT_BINS = ((0, 0), (1, 2), (3, 5), (6, 10), (11, 20), (21, 40), (41, None))


def statistics(audited: Sequence[ClipFacts]) -> dict[str, Any]:
    clips = [facts.clip for facts in audited]
    labelled = [clip.labels for clip in clips if clip.labels]
    members = {split: [each for each in audited if each.clip.split is split] for split in Split}
    members = {split: each for split, each in members.items() if each}
    by_action: dict[str, dict[Split, list[ClipFacts]]] = defaultdict(lambda: {split: [] for split in members})
    for facts in audited:
        by_action[facts.clip.action][facts.clip.split].append(facts)
    origins = Counter(mark.origin for labels in labelled for mark in labels.credits)
    counts = Counter(labels.count for labels in labelled)
    # Rows are lists, since PostgreSQL keeps the keys of a JSON object in an order of its own.
    return {
        "clips": len(clips),
        "splits": {split.value: len(each) for split, each in members.items()},
        "totals": [
            {"split": split.value, **_tally(each), **_duration(each)} for split, each in members.items()
        ],
        "actions": [
            {"action": action, "splits": [_tally(each) for each in splits.values()]}
            for action, splits in sorted(by_action.items())
        ],
        "counts": [
            [_bin_title(low, high), sum(n for count, n in counts.items() if _within(count, low, high))]
            for low, high in COUNT_BINS
        ],
        "marks": sum(len(frames) for labels in labelled for frames in labels.marked_frames().values()),
        "marks_accepted": origins[Origin.ACCEPTED],
        "marks_adjusted": origins[Origin.ADJUSTED],
        "key_poses": sum(facts.key_pose_count for facts in audited),
        "with_video": sum(bool(clip.video) for clip in clips),
        "with_poses": sum(bool(each.coverage and each.coverage.found) for each in audited),
        "frames": sum(each.coverage.frames for each in audited if each.coverage),
    }


def _tally(audited: Sequence[ClipFacts]) -> dict[str, int]:
    return {"videos": len(audited), "events": sum(_events(each.clip.labels) for each in audited)}


def _events(labels: Labels | None) -> int:
    """Repetitions: the count, or where there is none the whole pairs of pose marks."""
    if labels is None:
        return 0
    return min(len(labels.pose1), len(labels.pose2)) if labels.count is None else labels.count


def _duration(audited: Sequence[ClipFacts]) -> dict[str, int]:
    """Published poses have no rate, so clips with nothing else have frames but no seconds."""
    known = [seconds for facts in audited if (seconds := _seconds(facts))]
    frames = sum(facts.frame_count for facts in audited)
    return {"seconds": round(sum(known)), "timed": len(known), "frames": frames}


def _seconds(facts: ClipFacts) -> float:
    if facts.rate:
        return facts.frame_count / facts.rate
    source = facts.clip.source
    if source is None or source.span is None:
        return 0
    start, end = source.span
    return end - start


def _within(count: int | None, low: int, high: int | None) -> bool:
    return count is not None and low <= count and (high is None or count <= high)


def _bin_title(low: int, high: int | None) -> str:
    if high is None:
        return f"{low} or more"
    return f"{low}–{high}" if low < high else str(low)
