"""What a reader must know before trusting a leaderboard. Pages, downloads and the API all say the same."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from replab_datasets.models import Release
from replab_ml import published
from replab_ml.models import RunKind
from replab_ml.services.release_facts import ReleaseFacts, release_facts
from replab_ml.services.suitability import BASELINE

RAN_ELSEWHERE = "ran elsewhere"


def split_note(release: Release) -> str:
    facts = release_facts(release)
    return (
        f"{facts.published_title}: {facts.published_share}"
        if facts.published_share
        else "not an official split"
    )


def release_warnings(release: Release, *, for_entrants: bool = False) -> list[str]:
    """Entrants get no figure that depends on the test labels."""
    facts, warnings = release_facts(release), []
    if release.dataset.synthetic:
        warnings.append("The clips are synthetic: an animated figure, not real people.")
    if facts.published in published.TUNED_ON:
        warnings.append(
            f"The defaults of RepLab's methods were chosen with some of {facts.published_title}'s test clips "
            "in view. Read their scores as development figures."
        )
    for model, marks in _suggesters(facts).most_common():
        share = "Some" if for_entrants else f"{max(marks / facts.marks, 0.01):.0%}"
        warnings.append(f"{share} of the test marks began as suggestions from {model}.")
    if leaks := release.summary.get("test_clips_seen_in_training"):
        warnings.append(
            f"Test clips that share their source video with a clip that is trained on: {leaks:,}."
        )
    if withdrawn := len(release.withdrawn):
        warnings.append(f"Clips withdrawn from this release, which every score leaves out: {withdrawn:,}.")
    return warnings


def run_warnings(run: Mapping[str, Any], facts: ReleaseFacts) -> list[str]:
    """A few words each. `run` is one of a leaderboard row's runs."""
    if run["kind"] == RunKind.UPLOADED:
        return [RAN_ELSEWHERE]
    warnings = []
    if seen := run["seen_clips"]:
        warnings.append(f"trained on {seen:,} of these test clips")
    if any(run["method"] in re.findall(r"[\w-]+", model) for model in _suggesters(facts)):
        warnings.append("suggested test marks")
    if run["method"] == BASELINE and run["usable"]["clips"] < run["all"]["clips"]:
        warnings.append("answered 0 without poses: train it again")
    return warnings


def _suggesters(facts: ReleaseFacts) -> Counter[str]:
    """A mark names a method and its model's hash. Every model of the method shares its habits."""
    marks: Counter[str] = Counter()
    for model, number in facts.suggested.items():
        marks[re.sub(r"@[0-9a-f]+", "", model) or "a model"] += number
    return marks
