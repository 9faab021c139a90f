"""A release's runs as a ranked table. Runs that differ only in their seed share a row."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import fmean, stdev
from typing import Any

from django.db.models import F, QuerySet

from replab_datasets.models import Release
from replab_ml.models import Run, RunKind, method_title
from replab_ml.protocols import Protocol
from replab_ml.services.caveats import run_warnings
from replab_ml.services.release_facts import release_facts

_CHANGING = ("id", "results", "method", "description", "link", "trained_on")
_FIXED = ("kind", "variant", "settings", "seed", "sweep", "model", "frames_per_second", "seen_clips")


@dataclass(frozen=True)
class Figure:
    mean: float
    spread: float | None  # the standard deviation over seeds
    interval: tuple[float, float] | None  # 95% over clips; with several seeds, the mean of their intervals


@dataclass
class Row:
    protocol: Protocol
    runs: list[dict[str, Any]]  # newest first, each with its `all` and `usable` scores under the protocol
    warnings: list[str]
    rank: int | None = None

    @property
    def run(self) -> dict[str, Any]:
        return self.runs[0]

    @property
    def run_ids(self) -> list[int]:
        return [run["id"] for run in self.runs]

    @cached_property
    def name(self) -> str:
        return method_title(self.run["kind"], self.run["method"], self.run["settings"])

    @property
    def title(self) -> str:
        return f"{self.name}, {self.run['variant']}" if self.run["variant"] else self.name

    @property
    def trained_on(self) -> str | None:
        dataset, number = self.run["origin_dataset"], self.run["origin_number"]
        return f"{dataset}@{number}" if dataset else None

    @cached_property
    def all(self) -> dict[str, Any]:
        return pooled([run["all"] for run in self.runs])

    @cached_property
    def usable(self) -> dict[str, Any]:
        return pooled([run["usable"] for run in self.runs])

    @property
    def frames_per_second(self) -> float | None:
        speeds = [run["frames_per_second"] for run in self.runs if run["frames_per_second"]]
        return fmean(speeds) if speeds else None

    def order(self) -> tuple[float, float]:
        # Over all clips, since the usable ones differ between methods.
        scores = [run["all"] for run in self.runs]
        return fmean(score["mae"] or 0 for score in scores), -fmean(score["obo"] or 0 for score in scores)


@dataclass(frozen=True)
class Leaderboard:
    entries: list[Row]
    """Trained on the release, or uploaded. Only `blind` gives them ranks."""
    transfers: list[Row]
    """Trained on other data, which may even hold these test clips, so never ranked."""


def leaderboard(release: Release, protocol: Protocol) -> Leaderboard:
    shown = tuple(release.runs.filter(ranked=True).exclude(results="").values_list(*_CHANGING))
    return _leaderboard(release, protocol, (release.created_at, shown))


@lru_cache(maxsize=32)
def _leaderboard(release: Release, protocol: Protocol, content: object) -> Leaderboard:
    """Kept until a run changes, since open pages keep asking. `content` is part of the key alone."""
    rows = sorted(rows_of(release, release.runs.filter(ranked=True), protocol), key=Row.order)
    own = [row for row in rows if row.run["kind"] != RunKind.EVALUATED]
    if protocol == Protocol.BLIND:
        give_ranks(own)
    own_models = {run["model"] for row in own for run in row.runs}

    def is_repeat(row: Row) -> bool:
        """A model scored again on its own release is among the ranked rows already."""
        return row.run["model"] in own_models and row.run["trained_on"] in (None, release.pk)

    transfers = [row for row in rows if row.run["kind"] == RunKind.EVALUATED and not is_repeat(row)]
    return Leaderboard(own, transfers)


def give_ranks(ordered: Sequence[Row]) -> None:
    """Rows with equal scores share a rank."""
    ranks: dict[tuple[float, float], int] = {}
    for place, row in enumerate(ordered, 1):
        row.rank = ranks.setdefault(row.order(), place)


def rows_of(release: Release, runs: QuerySet[Run], protocol: Protocol) -> list[Row]:
    scored = runs.filter(scores__has_key=protocol.value).values(
        *_CHANGING,
        *_FIXED,
        all=F(f"scores__{protocol}__all"),
        usable=F(f"scores__{protocol}__usable"),
        origin_dataset=F("trained_on__dataset__name"),
        origin_number=F("trained_on__number"),
        by=F("created_by__username"),
    )
    groups: dict[object, dict[int, dict[str, Any]]] = defaultdict(dict)
    for run in scored.order_by("-pk"):
        recipe = (run["kind"], run["method"], run["trained_on"], json.dumps(run["settings"], sort_keys=True))
        # With no known recipe, a model or an upload stands alone.
        alone = run["model"] or run["id"]
        key = recipe if run["trained_on"] else alone
        groups[key].setdefault(run["seed"], dict(run))  # a seed counts once, however often it ran
    facts = release_facts(release)
    seeds = [list(by_seed.values()) for by_seed in groups.values()]
    return [Row(protocol, each, run_warnings(each[0], facts)) for each in seeds]


def pooled(scores: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Several seeds' scores as one."""
    figures = {metric: _figure(scores, metric) for metric in ("mae", "obo", "f1")}
    return {"clips": scores[0]["clips"], **figures}


def _figure(scores: Sequence[dict[str, Any]], metric: str) -> Figure | None:
    if any(score.get(metric) is None for score in scores):
        return None
    values = [score[metric] for score in scores]
    interval = None
    if all(score.get(f"{metric}_interval") for score in scores):
        lows, highs = zip(*(score[f"{metric}_interval"] for score in scores), strict=True)
        interval = fmean(lows), fmean(highs)
    return Figure(fmean(values), stdev(values) if len(values) > 1 else None, interval)
