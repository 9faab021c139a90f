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


def withdraw_clips(release: Release, positions: Collection[int]) -> None:
    """Takes the clips out of every run's results and pictures, and scores what is left.

    All rows of a leaderboard are then still over the same clips. Later clips move up, as in the manifest.
    """
    gone, ordered = set(positions), sorted(positions)

    def moved(position: int) -> int:
        return position - bisect_left(ordered, position)

    for run in release.runs.exclude(results="").defer("history", "log"):
        kept = [result for result in read_results(run.results) if result.position not in gone]
        pictures = {}
        for name, picture in safetensors.load(storage.read_bytes(run.pictures)).items():
            kind, position = name.split("/")
            if int(position) not in gone:
                pictures[f"{kind}/{moved(int(position))}"] = picture
        if kept:
            results = [replace(result, position=moved(result.position)) for result in kept]
            set_evaluation(run, Evaluation(results, pictures, run.frames_per_second))
        else:
            run.results, run.pictures, run.scores, run.open_score = "", "", {}, None
        run.save(update_fields=SCORE_FIELDS)
    for challenge in Challenge.objects.filter(release=release):
        challenge.held_back = [moved(position) for position in challenge.held_back if position not in gone]
        challenge.save(update_fields=["held_back"])
