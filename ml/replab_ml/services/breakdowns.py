"""A leaderboard row's scores for each action, or for each value of one of the clips' own fields."""

from functools import lru_cache
from typing import Any

from replab_core.errors import UserError
from replab_datasets.models import Release
from replab_datasets.services.releases import open_release
from replab_ml.evaluation import score_groups
from replab_ml.models import Run
from replab_ml.services.leaderboards import Row, pooled
from replab_ml.services.release_facts import release_facts
from replab_ml.services.results import read_results

ACTION = "action"
Scores = dict[str, dict[str, Any]]


def breakdown_choices(release: Release) -> list[str]:
    return list(dict.fromkeys([ACTION, *release_facts(release).fields]))


def check_breakdown(release: Release, by: str) -> str:
    choices = breakdown_choices(release)
    if (name := by.strip().lower()) not in choices:
        raise UserError(
            f"The test clips of {release} have no field “{by}”. Choose from: {', '.join(choices)}."
        )
    return name


def breakdown(release: Release, row: Row, by: str) -> Scores:
    """Clips that lack the field are under the empty value."""
    if by == ACTION:
        runs = Run.objects.filter(pk__in=row.run_ids)
        seeds = list(runs.values_list(f"scores__{row.protocol}__actions", flat=True))
    else:
        seeds = [_by_field(release, release.manifest, by, run["results"], row.protocol) for run in row.runs]
    values = sorted(seeds[0]) if seeds else []
    return {value: pooled([seed[value] for seed in seeds]) for value in values}


@lru_cache(maxsize=256)
def _by_field(release: Release, manifest: str, field: str, results: str, protocol: str) -> Scores:
    values = _values(release, manifest, field)
    return score_groups(read_results(results), protocol, lambda result: values[result.position])


@lru_cache(maxsize=4)
def _values(release: Release, manifest: str, field: str) -> list[str]:
    """`manifest` is part of the key alone."""
    return [clip.fields.get(field, "") for clip in open_release(release).clips]
