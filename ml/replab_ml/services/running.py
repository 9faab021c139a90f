"""The job that trains a run's model and scores it."""

import platform
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from math import isfinite

from django.conf import settings

from replab_core.errors import UserError
from replab_core.progress import within
from replab_datasets import storage
from replab_datasets.records import Split
from replab_datasets.services.flow import flow_of
from replab_datasets.services.releases import open_release
from replab_jobs.devices import choose_device, cuda_name
from replab_jobs.kinds import Later, RunningJob
from replab_jobs.models import ACTIVE, Job
from replab_ml.backbone.cache import FeatureCache
from replab_ml.evaluation import evaluate, plain_score, scored_clips, training_clips
from replab_ml.methods.base import Context
from replab_ml.methods.model_file import pack_model, unpack_model
from replab_ml.methods.provenance import count_seen, with_provenance
from replab_ml.methods.registry import get_method
from replab_ml.methods.settings import parse_settings
from replab_ml.models import Run, RunKind
from replab_ml.services.results import ClipsWithdrawn, store_evaluation

TRAINING_SHARE = 0.85
MAX_DEVICE_TEXT = 200
ORIGIN_WAIT_SECONDS = 10
RECORDED_PACKAGES = ("replab", "torch", "numpy", "scipy", "openvino")


class RunRecorder:
    """Writes what a method reports to the run's row as it comes, so that pages show it live."""

    def __init__(self, run: Run) -> None:
        self.run = run
        # Keeps this run's checkpoints apart from an equal run's, since each deletes its old ones.
        self.stamp = f"run {run.pk}\n".encode()
        self.counted_to = time.monotonic()

    def update(self, **fields: object) -> None:
        for name, value in fields.items():
            setattr(self.run, name, value)
        self.run.save(update_fields=list(fields))

    def record(self, epoch: int, figures: Mapping[str, float]) -> None:
        finite = {name: float(value) for name, value in figures.items() if isfinite(value)}
        self.update(history=self.run.history | {str(epoch): finite})

    def log(self, line: str) -> None:
        self.update(log=f"{self.run.log}{line}\n")

    def begin_training(self, device: str) -> None:
        """A resumed run keeps the time and the devices that went into its checkpoint."""
        self.counted_to = time.monotonic()
        if not self.has_checkpoint():
            self.update(device=device, training_seconds=None)
        elif not self.run.device.endswith(device):
            self.update(device=f"{self.run.device}, then {device}"[-MAX_DEVICE_TEXT:])

    def count_time(self) -> None:
        """Called as work is saved. Work that a stop throws away is done again, and counted then."""
        now = time.monotonic()
        self.update(training_seconds=(self.run.training_seconds or 0) + now - self.counted_to)
        self.counted_to = now

    def has_checkpoint(self) -> bool:
        # A backup that was made during training may name a checkpoint that it does not hold.
        return bool(self.run.checkpoint) and storage.exists(self.run.checkpoint)

    def load_checkpoint(self) -> bytes | None:
        if not self.has_checkpoint():
            return None
        self.log("Going on from the last checkpoint.")
        return storage.read_bytes(self.run.checkpoint).removeprefix(self.stamp)

    def save_checkpoint(self, checkpoint: bytes) -> None:
        self.replace_checkpoint(storage.put_bytes(self.stamp + checkpoint))
        self.count_time()

    def replace_checkpoint(self, sha256: str) -> None:
        previous = self.run.checkpoint
        self.update(checkpoint=sha256)
        if previous not in ("", sha256):
            storage.delete(previous)


def run_job(job: RunningJob, run_id: int, device: str) -> dict[str, int]:
    run = Run.objects.select_related("release").get(pk=run_id)
    method, recorder = get_method(run.method), RunRecorder(run)
    if run.kind == RunKind.EVALUATED and not run.model:
        recorder.update(model=_model_of(run.origin))
    device = choose_device(job.device if device == "auto" else device)
    device_name = cuda_name() if device == "cuda" else f"CPU ({platform.machine()})"
    recorder.update(versions=_versions())
    clips = open_release(run.release).clips
    share = 0 if run.model else TRAINING_SHARE
    reached, stage = 0.0, ""

    def progress(done: float, step: str) -> None:
        nonlocal reached, stage
        reached, stage = done, step
        job.progress(done, step)

    def progress_of_part(done: float, step: str) -> None:
        job.progress(reached, f"{stage}: {step}, {done:.0%}")

    features = FeatureCache(
        settings.REPLAB_CACHE / "features",
        settings.REPLAB_FEATURE_CACHE_BYTES,
        device,
        settings.REPLAB_HOME / "backbones",
        progress_of_part,
    )
    context = Context(
        seed=run.seed,
        device=device,
        progress=within(progress, 0, share),
        record=recorder.record,
        log=recorder.log,
        load_checkpoint=recorder.load_checkpoint,
        save_checkpoint=recorder.save_checkpoint,
        frame_features=features,
        video_flow=partial(flow_of, progress=progress_of_part),
    )
    if not run.model:
        recorder.begin_training(device_name)
        learned = training_clips(clips)
        weights = method.train(learned, parse_settings(method.settings_type, run.settings), context)
        recorder.update(model=storage.put_bytes(pack_model(method.name, with_provenance(weights, learned))))
        recorder.count_time()
    elif run.kind == RunKind.EVALUATED:
        recorder.update(device=device_name)
    recorder.replace_checkpoint("")
    # From the stored file, so that the scores are those of the model that people download.
    weights = unpack_model(storage.read_bytes(run.model))[1]
    model = method.load(weights, context)
    recorder.update(seen_clips=count_seen(weights, (clip for _, clip, _ in scored_clips(clips))))
    if run.sweep_id:
        validated = evaluate(method, model, clips, within(progress, share, share), Split.VALID).results
        if any(result.usable for result in validated):
            recorder.update(validation=plain_score(validated))
    evaluation = evaluate(method, model, clips, within(progress, share, 1))
    if not Job.objects.filter(pk=job.id, state__in=ACTIVE).exists():
        raise UserError(f"Run {run.pk} was cancelled.")  # since its last step, so it must not rank
    try:
        store_evaluation(run, evaluation)
    except ClipsWithdrawn as error:
        raise Later(0, "Clips were withdrawn meanwhile, so it is scored again.") from error
    return {"run": run.pk}


def _model_of(origin: Run | None) -> str:
    if origin and origin.model:
        return origin.model
    if origin and origin.state in ACTIVE:
        raise Later(ORIGIN_WAIT_SECONDS, f"Waiting for run {origin.pk} to train its model.")
    raise UserError("The run that was to train this model stopped or was deleted. Finish that one first.")


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in RECORDED_PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
