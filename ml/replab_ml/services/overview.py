"""Results at a glance: every method against every dataset, and each model on the other datasets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from replab_datasets.access import visible_datasets
from replab_datasets.models import Release, Role
from replab_datasets.services.clips import lock_dataset
from replab_jobs.models import ACTIVE
from replab_ml import published
from replab_ml.methods.base import Method
from replab_ml.methods.registry import get_method, method_names
from replab_ml.models import Run, RunKind
from replab_ml.protocols import Protocol
from replab_ml.services import runs as planning
from replab_ml.services.caveats import release_warnings, split_note
from replab_ml.services.leaderboards import Row, leaderboard
from replab_ml.services.release_facts import release_facts
from replab_ml.services.suitability import cannot_score, cannot_train


@dataclass(frozen=True)
class Column:
    release: Release
    split: str
    warnings: list[str]


@dataclass(frozen=True)
class Cell:
    release: int
    row: Row | None
    problem: str = ""  # why the method cannot run there


@dataclass(frozen=True)
class Line:
    title: str
    method: str
    cells: list[Cell]  # one for each column
    trained_on: str = ""


@dataclass(frozen=True)
class Reported:
    title: str
    figures: list[published.Figures | None]  # one for each column


@dataclass(frozen=True)
class Overview:
    columns: list[Column]
    methods: list[Line]
    reported: list[Reported]
    transfers: list[Line]
    missing: int  # the runs that `fill_missing` would queue for this user
    active: int


def shown_releases(user: Any, dataset_ids: Sequence[int] = ()) -> list[Release]:
    """Each dataset's latest release with runs, or else its latest. Only those that can be scored."""
    datasets = visible_datasets(user)
    releases = []
    for dataset in datasets.filter(pk__in=dataset_ids) if dataset_ids else datasets:
        own = dataset.releases.defer("clip_ids")
        release = own.filter(runs__isnull=False).first() or own.first()
        if release and not cannot_score(release):
            releases.append(release)
    return releases


def overview(user: Any, releases: Sequence[Release]) -> Overview:
    return Overview(
        columns=[Column(each, split_note(each), release_warnings(each)) for each in releases],
        methods=_method_lines(releases),
        reported=_reported(releases),
        transfers=_transfer_lines(releases),
        missing=sum(1 for _ in _missing_runs(user, releases)),
        active=Run.objects.filter(release__in=releases, job__state__in=ACTIVE).count(),
    )


@transaction.atomic
def fill_missing(user: User, releases: Sequence[Release]) -> list[Run]:
    """Trains each method wherever it can and has not been, and scores each model on the other releases."""
    for release in sorted(releases, key=lambda each: each.dataset_id):
        lock_dataset(release.dataset)  # so that a second press finds the first one's runs
    queued = []
    for run in _missing_runs(user, releases):
        planning.queue_runs([run], user, with_baseline=False)
        queued.append(run)
    return queued


def _missing_runs(user: Any, releases: Sequence[Release]) -> Iterator[Run]:
    """Not yet saved. A run that trains a model comes before those that wait for it."""
    writable = set(visible_datasets(user, Role.REVIEWER).values_list("pk", flat=True))
    targets = [release for release in releases if release.dataset_id in writable]
    existing = _ExistingRuns(releases)
    for method in map(get_method, method_names()):
        preset = planning.starting_preset(method)
        scorable = [each for each in targets if _learns(method) and not cannot_score(each, method)]
        for release in releases:
            origin = existing.trained(method, release)
            if not origin and release in targets and not _problem(release, method, preset):
                (origin,) = planning.plan_training(release, method.name, {}, preset=preset)
                yield origin
            for target in scorable:
                if origin and target != release and not existing.has_transfer(origin, target):
                    yield planning.plan_transfer(origin, target)


class _ExistingRuns:
    """Those that are scored or on their way. They are read once, since every pair of releases asks."""

    def __init__(self, releases: Sequence[Release]) -> None:
        runs = Run.objects.filter(~Q(results="") | Q(job__state__in=ACTIVE), release__in=releases)
        self._newest_trained: dict[tuple[str, int], int] = {}
        # By the release that they are scored on and the one trained on: their origins' ids, and their models.
        self._scored: dict[tuple[int, int | None], set[int | str]] = defaultdict(set)
        columns = ("pk", "kind", "method", "sweep", "release", "trained_on", "origin", "model")
        for run in runs.order_by("pk").values(*columns):
            if run["kind"] == RunKind.TRAINED and run["sweep"] is None:
                self._newest_trained[run["method"], run["release"]] = run["pk"]
            self._scored[run["release"], run["trained_on"]].update(
                filter(None, [run["origin"], run["model"]])
            )
        origins = Run.objects.select_related("job", "trained_on")
        origins = origins.defer("history", "log", "scores", "trained_on__clip_ids")
        self._origins = origins.in_bulk(self._newest_trained.values())

    def trained(self, method: Method[Any], release: Release) -> Run | None:
        return self._origins.get(self._newest_trained.get((method.name, release.pk)))

    def has_transfer(self, origin: Run, target: Release) -> bool:
        return not self._scored[target.pk, origin.release_id].isdisjoint([origin.pk, origin.model])


def _learns(method: Method[Any]) -> bool:
    """One that needs no training clips gives the same model wherever it is trained."""
    return method.lacks([]) is not None


def _problem(release: Release, method: Method[Any], preset: str) -> str:
    return cannot_train(release, method, method.presets.get(preset, {})) or ""


def _method_lines(releases: Sequence[Release]) -> list[Line]:
    """A line for each recipe, so that nobody's best of many settings stands for a method."""
    methods = {name: get_method(name) for name in method_names()}
    presets = {name: planning.starting_preset(method) for name, method in methods.items()}
    found: dict[tuple[str, str], dict[int, Row]] = defaultdict(dict)
    for release in releases:
        for row in leaderboard(release, Protocol.BLIND).entries:
            if not row.run["sweep"]:
                method = "" if row.run["kind"] == RunKind.UPLOADED else row.run["method"]
                found[method, row.title].setdefault(release.pk, row)
    for name in methods.keys() - {method for method, _ in found}:
        found[name, methods[name].title] = {}

    def cell(method: str, rows: dict[int, Row], release: Release) -> Cell:
        row = rows.get(release.pk)
        if row or method not in methods:
            return Cell(release.pk, row)
        return Cell(release.pk, None, _problem(release, methods[method], presets[method]))

    lines = [
        Line(title, method, [cell(method, rows, release) for release in releases])
        for (method, title), rows in found.items()
    ]
    return sorted(lines, key=lambda line: (not line.method, line.title.casefold()))


def _reported(releases: Sequence[Release]) -> list[Reported]:
    """Only beside a release whose split is the published one."""
    facts = map(release_facts, releases)
    columns = [published.reported_on(each.published) if each.published_share else {} for each in facts]
    titles = dict.fromkeys(title for column in columns for title in column)
    return [Reported(title, [column.get(title) for column in columns]) for title in titles]


def _transfer_lines(releases: Sequence[Release]) -> list[Line]:
    """A line for each recipe and the release that it was trained on, if it was scored anywhere else."""
    boards = {release.pk: leaderboard(release, Protocol.BLIND) for release in releases}
    found: dict[tuple[str, str], dict[int, Row]] = defaultdict(dict)
    for pk, board in boards.items():
        for row in board.transfers:
            found[row.title, row.trained_on or ""].setdefault(pk, row)
    for pk, board in boards.items():
        for row in board.entries:
            if row.trained_on and (row.title, row.trained_on) in found:
                found[row.title, row.trained_on][pk] = row
    lines = []
    for (title, trained_on), rows in sorted(found.items()):
        cells = [Cell(release.pk, rows.get(release.pk)) for release in releases]
        any_row = next(iter(rows.values()))
        lines.append(Line(title, any_row.run["method"], cells, trained_on))
    return lines
