"""Check what a run is asked to do, and queue it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from replab_core.errors import UserError
from replab_datasets import storage
from replab_datasets.models import Release
from replab_jobs.claims import Claim
from replab_jobs.foreground import save_claimed
from replab_jobs.kinds import CUDA_QUEUE
from replab_jobs.models import ACTIVE, Job
from replab_jobs.services import enqueue, new_job
from replab_jobs.workers import served_queues
from replab_ml.methods.base import Method
from replab_ml.methods.model_file import unpack_model
from replab_ml.methods.registry import get_method
from replab_ml.methods.settings import parse_settings
from replab_ml.models import Run, RunKind, Sweep
from replab_ml.services.suitability import BASELINE, cannot_score, cannot_train

PAPER_PRESET = "paper"
MAX_SEEDS = 20
MAX_SEED = 2**31 - 1


def plan_training(
    release: Release,
    method_name: str,
    settings: Mapping[str, object],
    *,
    preset: str = "",
    table: str = "",
    seeds: Sequence[int] = (0,),
) -> list[Run]:
    """The runs, not yet saved: one for each seed, and with `table` for each row of that table too."""
    method = get_method(method_name)
    if not 0 < len(seeds) <= MAX_SEEDS or not all(0 <= seed <= MAX_SEED for seed in seeds):
        raise UserError(f"Give 1 to {MAX_SEEDS} seeds, each from 0 to {MAX_SEED:,}.")
    if table and not preset and PAPER_PRESET in method.presets:
        preset = PAPER_PRESET
    given = {**(_named(method, "preset", method.presets, preset) if preset else {}), **settings}
    rows = _named(method, "table", method.sweeps, table) if table else {"": {}}
    sweep = Sweep(release=release, method=method.name, title=table) if table else None
    chosen = [asdict(parse_settings(method.settings_type, given | dict(row))) for row in rows.values()]
    if problem := cannot_train(release, method, chosen[0]):
        raise UserError(problem)
    return [
        Run(
            release=release,
            trained_on=release,
            method=method.name,
            variant=_variant(method, each),
            settings=each,
            seed=seed,
            sweep=sweep,
        )
        for each in chosen
        for seed in dict.fromkeys(seeds)
    ]


def plan_evaluation(release: Release, model_file: bytes, shown_as: str) -> Run:
    """Score a model that exists already. It is shown apart, since it did not train in this run."""
    method_name, weights = unpack_model(model_file, shown_as)
    method = get_method(method_name)
    if problem := cannot_score(release, method):
        raise UserError(problem)
    model = storage.put_bytes(model_file)
    run = Run(release=release, kind=RunKind.EVALUATED, method=method.name, variant=shown_as, model=model)
    if isinstance(recorded := weights.config.get("settings"), dict):
        with suppress(UserError):  # a plug-in may keep something else under this key
            run.settings = asdict(parse_settings(method.settings_type, recorded))
    if origin := Run.objects.filter(model=model, kind=RunKind.TRAINED).last():
        run.variant, run.settings, run.seed = origin.variant, origin.settings, origin.seed
        run.trained_on = origin.release
    return run


def plan_transfer(origin: Run, release: Release) -> Run:
    """Score a run's model on a release. If the run is still training, the job waits for its model."""
    if not origin.model and origin.pk and origin.state not in ACTIVE:
        raise UserError(f"Run {origin.pk} has no model to score.")
    if problem := cannot_score(release, get_method(origin.method)):
        raise UserError(problem)
    return Run(
        release=release,
        kind=RunKind.EVALUATED,
        origin=origin,
        trained_on=origin.trained_on,
        model=origin.model,
        method=origin.method,
        variant=origin.variant,
        settings=origin.settings,
        seed=origin.seed,
    )


def starting_preset(method: Method[Any]) -> str:
    """Where no worker has a GPU, the method's preset for a CPU."""
    return "" if CUDA_QUEUE in served_queues() else method.cpu_preset


def plan_baseline(release: Release) -> list[Run]:
    """Every leaderboard has `constant` on it. Nothing, where it is there or on its way."""
    runs = release.runs.filter(kind=RunKind.TRAINED, method=BASELINE)
    if runs.exclude(results="").exists() or runs.filter(job__state__in=ACTIVE).exists():
        return []
    return [] if cannot_train(release, get_method(BASELINE), {}) else plan_training(release, BASELINE, {})


def queue_runs(
    runs: Sequence[Run], by: User | None, device: str = "auto", *, with_baseline: bool = True
) -> None:
    if device == "cuda" and CUDA_QUEUE not in served_queues():
        raise UserError(
            "CUDA was asked for, but no running worker has it. Start one that has, or choose auto."
        )
    baseline = plan_baseline(runs[0].release) if with_baseline and runs[0].method != BASELINE else []
    with_devices = [(run, "cpu") for run in baseline] + [(run, device) for run in runs]
    with transaction.atomic():
        for run, wanted in with_devices:
            run.created_by = by
            run.job = enqueue(_save_with_job(run, wanted))
            run.save(update_fields=["job"])


@transaction.atomic
def claim_run(run: Run, device: str) -> Claim:
    """Save the run as this process's to do, with `replab_jobs.foreground.run_here`."""
    claim = save_claimed(_save_with_job(run, device))
    run.job_id = claim.job_id
    run.save(update_fields=["job"])
    return claim


def _save_with_job(run: Run, device: str) -> Job:
    if run.sweep:
        run.sweep.save()
    run.save()
    verb = "Train" if run.kind == RunKind.TRAINED else "Score"
    return new_job(
        "run",
        {"run_id": run.pk, "device": device},
        scope=run.release.dataset.scope,
        title=f"{verb} {run.method} on {run.release} (run {run.pk})",
        needs_cuda=device == "cuda",
    )


def _named(method: Method[Any], what: str, known: Mapping[str, Any], name: str) -> Any:
    if name not in known:
        raise UserError(f"{method.title} has no {what} “{name}”. It has: {'; '.join(known) or 'none'}.")
    return known[name]


def _variant(method: Method[Any], settings: dict[str, Any]) -> str:
    """The shortest way to say these settings: a preset's name, then whatever else differs."""
    ways = []
    for preset, values in {"": {}, **method.presets}.items():
        base = asdict(parse_settings(method.settings_type, values))
        changes = [f"{name}={value}" for name, value in settings.items() if value != base[name]]
        ways.append([preset, *changes] if preset else changes)
    shortest = min(ways, key=len)
    return ", ".join(shortest)[:300]
