"""Delete runs, and follow a release when it is deleted or loses clips."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet
from safetensors import numpy as safetensors

from replab_datasets import storage
from replab_datasets.models import Release
from replab_datasets.services.collecting import collect_soon
from replab_jobs import services as jobs
from replab_jobs.models import Job
from replab_ml.evaluation import Evaluation
from replab_ml.models import Challenge, Run, Sweep
from replab_ml.services.results import SCORE_FIELDS, read_results, set_evaluation


@transaction.atomic
def delete_runs(runs: QuerySet[Run]) -> None:
    """Stops any that are at work. Their files go with the next collection."""
    job_ids = list(runs.exclude(job=None).values_list("job", flat=True))
    sweep_ids = set(runs.exclude(sweep=None).values_list("sweep", flat=True))
    own_jobs = Job.objects.filter(pk__in=job_ids)
    jobs.cancel(own_jobs)
    runs.only("pk").delete()
    own_jobs.delete()  # so that nobody can retry one
    Sweep.objects.filter(pk__in=sweep_ids, runs=None).delete()


def delete_run(run: Run) -> None:
    delete_runs(Run.objects.filter(pk=run.pk))
    collect_soon()


def forget_release(release: Release) -> None:
    """Scores of its models on other releases stay, with their origin unknown."""
    delete_runs(release.runs.all())
    release.sweeps.all().delete()
    Run.objects.filter(trained_on=release).update(trained_on=None)


class Withdrawal:
    """Takes clips out of every run's results and pictures, and scores what is left, ready to `save`.

    All rows of a leaderboard are then still over the same clips. Later clips move up, as in the manifest.
    """

    def __init__(self, release: Release, positions: Collection[int]) -> None:
        self._release, self._gone, self._gone_in_order = release, set(positions), sorted(positions)
        self._rescored: dict[tuple[int, str], Run] = {}  # by the run's id and its results so far
        self._rescore_runs()

    def save(self) -> None:
        """Call it under the dataset's lock. It also takes in any run that was scored since."""
        for run in self._rescore_runs():
            scores = {name: getattr(run, name) for name in SCORE_FIELDS}
            Run.objects.filter(pk=run.pk).update(**scores)
        for challenge in Challenge.objects.filter(release=self._release):
            challenge.held_back = [
                self._moved(each) for each in challenge.held_back if each not in self._gone
            ]
            challenge.save(update_fields=["held_back"])

    def _rescore_runs(self) -> list[Run]:
        rescored = []
        for run in self._release.runs.exclude(results="").only("release", *SCORE_FIELDS):
            key = run.pk, run.results
            if key not in self._rescored:
                self._rescore(run)
                self._rescored[key] = run
            rescored.append(self._rescored[key])
        return rescored

    def _rescore(self, run: Run) -> None:
        results = [
            replace(result, position=self._moved(result.position))
            for result in read_results(run.results)
            if result.position not in self._gone
        ]
        if not results:
            run.results, run.pictures, run.scores, run.open_score = "", "", {}, None
            return
        pictures = {}
        for name, picture in safetensors.load(storage.read_bytes(run.pictures)).items():
            kind, position = name.split("/")
            if int(position) not in self._gone:
                pictures[f"{kind}/{self._moved(int(position))}"] = picture
        set_evaluation(run, Evaluation(results, pictures, run.frames_per_second))

    def _moved(self, position: int) -> int:
        return position - bisect_left(self._gone_in_order, position)
