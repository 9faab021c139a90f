"""Whether two methods differ by more than chance, and on which clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from replab_core.collector import collector_paused
from replab_core.errors import UserError
from replab_ml import metrics
from replab_ml.evaluation import ClipResult
from replab_ml.models import Run
from replab_ml.protocols import Protocol
from replab_ml.services.leaderboards import Row, leaderboard, rows_of
from replab_ml.services.results import read_results, results_file


@dataclass(frozen=True)
class Disagreement:
    clip: ClipResult
    first: float  # the mean count over the seeds
    second: float


@dataclass(frozen=True)
class RowComparison:
    first: Row
    second: Row
    test: metrics.Comparison
    apart: list[Disagreement]  # the widest gap first


def compare_runs(first: Run, second: Run, protocol: Protocol, *, all_seeds: bool) -> RowComparison:
    """With `all_seeds`, each run stands for its whole row of the leaderboard."""
    if first.release.manifest != second.release.manifest:
        raise UserError("Two runs can be compared only on the same release.")
    ours, theirs = (_row_of(run, protocol, all_seeds) for run in (first, second))
    return RowComparison(ours, theirs, *_compared(_files(ours), _files(theirs), protocol))


def _row_of(run: Run, protocol: Protocol, all_seeds: bool) -> Row:
    results_file(run)  # refuses a run that has no score
    if protocol not in run.scores:
        raise UserError(f"{run} has no score under the {protocol} protocol.")
    if all_seeds:
        board = leaderboard(run.release, protocol)
        for row in (*board.entries, *board.transfers):
            if run.pk in row.run_ids:
                return row
    return rows_of(run.release, Run.objects.filter(pk=run.pk), protocol)[0]


def _files(row: Row) -> tuple[str, ...]:
    return tuple(run["results"] for run in row.runs)


@lru_cache(maxsize=2)
@collector_paused()
def _compared(
    first: Sequence[str], second: Sequence[str], protocol: Protocol
) -> tuple[metrics.Comparison, list[Disagreement]]:
    clips = read_results(first[0])

    def counts(file: str) -> list[float]:
        return [result.counts[protocol] for result in (clips if file == first[0] else read_results(file))]

    ours, theirs = list(map(counts, first)), list(map(counts, second))
    means = zip(clips, np.mean(ours, axis=0).tolist(), np.mean(theirs, axis=0).tolist(), strict=True)
    apart = [Disagreement(clip, one, other) for clip, one, other in means if one != other]
    apart.sort(key=lambda each: abs(each.first - each.second), reverse=True)
    return metrics.paired_test(ours, theirs, [clip.true for clip in clips]), apart
