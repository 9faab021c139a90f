"""A release's runs as a ranked table. Runs that differ only in their seed share a row."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import dist
from statistics import fmean
from typing import Any

from django.db.models import F, QuerySet

from replab_datasets.models import Release
from replab_ml.methods.registry import get_method
from replab_ml.models import Run, RunKind, Sweep
from replab_ml.protocols import Protocol

_FIELDS = ("id", "kind", "method", "variant", "settings", "seed", "model", "frames_per_second", "seen_clips")


@dataclass(frozen=True)
class Figure:
    mean: float
    spread: float | None  # the standard deviation over seeds
    interval: tuple[float, float] | None  # 95% over clips; with several seeds, the mean of their intervals


@dataclass
class Entry:
    protocol: Protocol
    runs: list[dict[str, Any]]  # newest first, each with its `all` and `usable` scores under the protocol
    rank: int | None = None

    @property
    def run(self) -> dict[str, Any]:
        return self.runs[0]

    @property
    def title(self) -> str:
        return f"{self.run['method']} ({self.run['variant']})" if self.run["variant"] else self.run["method"]

    @cached_property
    def all(self) -> dict[str, Any]:
        return _merged([run["all"] for run in self.runs])

    @cached_property
    def usable(self) -> dict[str, Any]:
        return _merged([run["usable"] for run in self.runs])

    @cached_property
    def actions(self) -> dict[str, dict[str, Any]]:
        """Read on demand: they are most of a run's scores, and only a few entries show them."""
        runs = Run.objects.filter(pk__in=[run["id"] for run in self.runs])
        scores = list(runs.values_list(f"scores__{self.protocol}__actions", flat=True))
        return {name: _merged([each[name] for each in scores]) for name in sorted(scores[0])}

    @property
    def frames_per_second(self) -> float | None:
        speeds = [run["frames_per_second"] for run in self.runs if run["frames_per_second"]]
        return fmean(speeds) if speeds else None

    def order(self) -> tuple[float, float]:
        # Over all clips, since the usable ones differ between methods.
        scores = [run["all"] for run in self.runs]
        return fmean(score["mae"] or 0 for score in scores), -fmean(score["obo"] for score in scores)


@dataclass(frozen=True)
class Leaderboard:
    entries: list[Entry]
    """Trained on the release, or uploaded. Only `blind` gives them ranks."""
    transfers: list[Entry]
    """Trained on other data, which may even hold these test clips, so never ranked."""


def leaderboard(release: Release, protocol: Protocol) -> Leaderboard:
    scored = tuple(release.runs.exclude(results="").values_list("pk", "results"))
    return _ranked(release, protocol, (release.created_at, scored))


@lru_cache(maxsize=8)
def _ranked(release: Release, protocol: Protocol, content: object) -> Leaderboard:
    """Kept until another run is scored, since open pages keep asking. `content` is part of the key alone."""
    entries = sorted(_entries(release.runs.all(), protocol), key=Entry.order)
    own = [entry for entry in entries if entry.run["kind"] != RunKind.EVALUATED]
    if protocol == Protocol.BLIND:
        ranks: dict[tuple[float, float], int] = {}
        for place, entry in enumerate(own, 1):
            entry.rank = ranks.setdefault(entry.order(), place)
    # A model scored again on its own release is in the table above already.
    models = {run["model"] for entry in own for run in entry.runs}
    transfers = [entry for entry in entries if entry.run["kind"] == RunKind.EVALUATED]
    return Leaderboard(own, [entry for entry in transfers if entry.run["model"] not in models])


def sweep_table(sweep: Sweep, protocol: Protocol) -> list[tuple[str, Entry | None]]:
    """The rows in the paper's order, with None for one that has no score yet."""
    entries = _entries(sweep.runs.all(), protocol)
    return [
        (title, next((entry for entry in entries if row.items() <= entry.run["settings"].items()), None))
        for title, row in get_method(sweep.method).sweeps.get(sweep.title, {}).items()
    ]


def _entries(runs: QuerySet[Run], protocol: Protocol) -> list[Entry]:
    rows = runs.filter(scores__has_key=protocol.value).values(
        *_FIELDS,
        all=F(f"scores__{protocol}__all"),
        usable=F(f"scores__{protocol}__usable"),
        origin=F("trained_on__dataset__name"),
        origin_number=F("trained_on__number"),
    )
    groups: dict[object, dict[int, dict[str, Any]]] = defaultdict(dict)
    for row in rows.order_by("-pk"):
        recipe = (
            row["kind"],
            row["method"],
            row["origin"],
            row["origin_number"],
            _canonical(row["settings"]),
        )
        # With no known recipe, a model or an upload stands alone.
        key = recipe if row["origin"] else row["model"] or row["id"]
        groups[key].setdefault(row["seed"], dict(row))  # a seed counts once, however often it ran
    return [Entry(protocol, list(seeds.values())) for seeds in groups.values()]


def _canonical(settings: dict[str, Any]) -> str:
    return json.dumps(settings, sort_keys=True)


def _merged(scores: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {"clips": scores[0]["clips"], **{metric: _figure(scores, metric) for metric in ("mae", "obo")}}


def _figure(scores: Sequence[dict[str, Any]], metric: str) -> Figure | None:
    values = [score[metric] for score in scores]
    if None in values:
        return None
    intervals: Iterable[Any] = [score.get(f"{metric}_interval") for score in scores]
    low, high = zip(*intervals, strict=True) if all(intervals) else ((), ())
    mean = fmean(values)
    spread = dist(values, [mean] * len(values)) / (len(values) - 1) ** 0.5 if len(values) > 1 else None
    return Figure(mean, spread, (fmean(low), fmean(high)) if low else None)
