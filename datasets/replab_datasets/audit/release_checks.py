"""What a release says of itself, and what keeps it from being cut."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from replab_datasets.actions import ActionSpec
from replab_datasets.audit.clip_facts import ClipFacts
from replab_datasets.audit.codes import Found
from replab_datasets.audit.dataset_checks import seen_test_clips, shared_values
from replab_datasets.audit.report import find_defects, overview
from replab_datasets.audit.statistics import statistics
from replab_datasets.formats.published_sets import published_split
from replab_datasets.formats.reading.imported import some
from replab_datasets.formats.releases.snapshot import About
from replab_datasets.records import Split


@dataclass(frozen=True)
class CheckedRelease:
    about: About  # with an official split only if its rows are a published set's
    findings: list[Found]
    summary: dict[str, Any]
    obstacle: str  # why it cannot be cut, if it cannot


def check_release(
    name: str, audited: Sequence[ClipFacts], actions: Sequence[ActionSpec], about: About
) -> CheckedRelease:
    published = published_split([facts.clip for facts in audited]) if about.official_split else None
    about = replace(about, official_split=published is not None)
    findings = find_defects(audited, actions, about.split_by)
    seen_in_training = seen_test_clips(audited, Split.TRAIN)
    seen_in_validation = seen_test_clips(audited, Split.VALID)
    summary = statistics(audited) | {
        "synthetic": about.synthetic,
        "findings": list(Counter(found.code for found in findings).items()),
        "overview": list(overview(audited, about.split_by)),
        "test_clips_seen_in_training": len(seen_in_training),
        "test_clips_seen_in_validation": len(seen_in_validation),
        "published": {**asdict(published), "sentence": published.sentence} if published else None,
    }
    # Methods learn from validation clips too. A published split is kept with its leaks, which its card gives.
    leaks = [] if published else sorted({*seen_in_training, *seen_in_validation})
    return CheckedRelease(about, findings, summary, _obstacle(name, audited, leaks, about.split_by))


def _obstacle(name: str, audited: Sequence[ClipFacts], leaks: Sequence[int], split_by: str) -> str:
    if not audited:
        return f"{name} has no accepted labels yet. Label or import some clips first."
    if leaks:
        names = [audited[position].clip.name for position in leaks]
        return (
            f"{name} cannot be released while test clips share their source video with training or "
            f"validation clips ({len(names):,}): {some(names)}. Move each video's clips into one split."
        )
    if shared := shared_values(audited, split_by):
        values = sorted({audited[found.position].clip.fields[split_by] for found in shared})
        return (
            f"{name} is split by {split_by}, and cannot be released while a value of it is in two splits "
            f"({len(values):,}): {some(values)}. Move those clips, or split it again."
        )
    return ""
