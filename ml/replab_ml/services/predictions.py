"""Rank a method that ran elsewhere, from a table of its counts."""

from collections import defaultdict, deque
from pathlib import Path

from django.contrib.auth.models import User

from replab_core.errors import UserError
from replab_datasets.formats.reading.table import read_table
from replab_datasets.models import Release
from replab_datasets.records import Split
from replab_datasets.services.datasets import check_name
from replab_datasets.services.releases import open_release
from replab_ml.evaluation import ClipResult, Evaluation, scored_clips
from replab_ml.models import Run, RunKind
from replab_ml.protocols import Protocol
from replab_ml.services.results import store_evaluation
from replab_ml.services.runs import plan_baseline, queue_runs
from replab_ml.services.suitability import cannot_score


def upload_predictions(release: Release, method: str, table: Path, shown_as: str, by: User | None) -> Run:
    """The table has `name` and `count`. An empty count says that the method could not use the clip."""
    method = check_name(method, "A method")
    if problem := cannot_score(release):
        raise UserError(problem)
    clips = open_release(release).clips
    unanswered: dict[str, deque[int]] = defaultdict(deque)  # clips that share a name take rows in turn
    for position, clip in enumerate(clips):
        if clip.split == Split.TEST:
            unanswered[clip.name].append(position)
    full_names = {Path(name).stem: name for name in unanswered} | {name: name for name in unanswered}
    counts: dict[int, int | None] = {}
    for row in read_table(table, ["name", "count"], shown_as):
        name = row.text("name", required=True)
        if name not in full_names:
            raise row.error("name", f"{release} has no test clip called {name}.")
        if not unanswered[full_names[name]]:
            raise row.error("name", f"{name} has a row already.")
        counts[unanswered[full_names[name]].popleft()] = row.whole("count")
    tested = scored_clips(clips)
    if missing := [clip.name for position, clip, _ in tested if position not in counts]:
        raise UserError(
            f"{shown_as} has no row for {len(missing)} of the test clips, such as {missing[0]}. "
            "Give each a row, with an empty count where the method has no answer."
        )
    results = [
        ClipResult(
            at, clip.name, clip.action, true, counts[at] is not None, {Protocol.BLIND: counts[at] or 0}
        )
        for at, clip, true in tested
    ]
    run = Run(release=release, kind=RunKind.UPLOADED, method=method, created_by=by)
    store_evaluation(run, Evaluation(results))
    if baseline := plan_baseline(release):
        queue_runs(baseline, by)
    return run
