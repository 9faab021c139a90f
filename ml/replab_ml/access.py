from typing import Any

from django.shortcuts import get_object_or_404

from replab_datasets.access import require
from replab_datasets.models import Role
from replab_ml.models import Run, Sweep


def run_for(user: Any, run_id: int, needed: Role = Role.VIEWER) -> Run:
    runs = Run.objects.select_related("release__dataset", "job").defer("release__clip_ids")
    run = get_object_or_404(runs, pk=run_id)
    require(user, run.release.dataset, needed)
    return run


def sweep_for(user: Any, sweep_id: int) -> Sweep:
    sweep = get_object_or_404(Sweep.objects.select_related("release__dataset"), pk=sweep_id)
    require(user, sweep.release.dataset)
    return sweep
