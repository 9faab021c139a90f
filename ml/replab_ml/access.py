"""Who may see a run or a challenge. An entrant gets in only through the functions that say so."""

from typing import Any

from django.shortcuts import get_object_or_404

from replab_datasets.access import release_for, require, role_of
from replab_datasets.models import Release, Role
from replab_ml.models import Challenge, Run, RunKind, Sweep


def is_entrant(user: Any, release: Release) -> bool:
    return role_of(user, release.dataset) == Role.ENTRANT


def run_for(user: Any, run_id: int, needed: Role = Role.VIEWER) -> Run:
    run = _run(run_id)
    require(user, run.release.dataset, needed)
    return run


def run_or_own_entry(user: Any, run_id: int, needed: Role = Role.VIEWER) -> Run:
    """Also lets in the entrant who submitted it. The caller must show them only its public score."""
    run = _run(run_id)
    is_own = run.kind == RunKind.UPLOADED and run.created_by_id == user.pk
    if not (is_own and is_entrant(user, run.release)):
        require(user, run.release.dataset, needed)
    return run


def release_or_challenge(user: Any, release_id: int, needed: Role = Role.VIEWER) -> Release:
    """Also lets in an entrant, if it is a challenge. The caller must show them no test label."""
    release = release_for(user, release_id, Role.ENTRANT)
    if not (is_entrant(user, release) and Challenge.objects.filter(release=release).exists()):
        require(user, release.dataset, needed)
    return release


def public_challenge(release_id: int) -> Challenge:
    """For anyone at all."""
    challenges = Challenge.objects.select_related("release__dataset").defer("release__clip_ids")
    return get_object_or_404(challenges, release=release_id, release__dataset__being_deleted=False)


def sweep_for(user: Any, sweep_id: int, needed: Role = Role.VIEWER) -> Sweep:
    sweep = get_object_or_404(Sweep.objects.select_related("release__dataset"), pk=sweep_id)
    require(user, sweep.release.dataset, needed)
    return sweep


def _run(run_id: int) -> Run:
    runs = Run.objects.select_related("release__dataset", "job").defer("release__clip_ids")
    return get_object_or_404(runs, pk=run_id)
