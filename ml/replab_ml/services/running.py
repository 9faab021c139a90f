"""The job that trains a run's model and scores it."""

import platform
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from math import isfinite

from django.conf import settings

from replab_core.progress import within
from replab_datasets import storage
from replab_datasets.services.releases import open_release
from replab_jobs.devices import choose_device, cuda_name
from replab_jobs.kinds import RunningJob
from replab_ml.backbone.cache import FeatureCache
from replab_ml.evaluation import evaluate, scored_clips, training_clips
from replab_ml.methods.base import Context
from replab_ml.methods.model_file import pack_model, unpack_model
from replab_ml.methods.provenance import count_seen, with_provenance
from replab_ml.methods.registry import get_method
from replab_ml.methods.settings import parse_settings
from replab_ml.models import Run
from replab_ml.services.results import store_evaluation

TRAINING_SHARE = 0.85
RECORDED_PACKAGES = ("replab", "torch", "numpy", "scipy", "openvino")


class RunRecorder:
    """Writes what a method reports to the run's row as it comes, so that pages show it live."""

    def __init__(self, run: Run) -> None:
        self.run = run
        # Keeps this run's checkpoints apart from an equal run's, since each deletes its old ones.
        self.stamp = f"run {run.pk}\n".encode()

    def update(self, **fields: object) -> None:
        for name, value in fields.items():
            setattr(self.run, name, value)
        self.run.save(update_fields=list(fields))

    def record(self, epoch: int, figures: Mapping[str, float]) -> None:
        finite = {name: float(value) for name, value in figures.items() if isfinite(value)}
        self.update(history=self.run.history | {str(epoch): finite})

    def log(self, line: str) -> None:
        self.update(log=f"{self.run.log}{line}\n")

    def load_checkpoint(self) -> bytes | None:
        # A backup that was made during training may name a checkpoint that it does not hold.
        if not self.run.checkpoint or not storage.exists(self.run.checkpoint):
            return None
        self.log("Going on from the last checkpoint.")
        return storage.read_bytes(self.run.checkpoint).removeprefix(self.stamp)

    def save_checkpoint(self, checkpoint: bytes) -> None:
        self.replace_checkpoint(storage.put_bytes(self.stamp + checkpoint))

    def replace_checkpoint(self, sha256: str) -> None:
        previous = self.run.checkpoint
        self.update(checkpoint=sha256)
        if previous not in ("", sha256):
            storage.delete(previous)


def run_job(job: RunningJob, run_id: int, device: str) -> dict[str, int]:
    run = Run.objects.select_related("release").get(pk=run_id)
    method, recorder = get_method(run.method), RunRecorder(run)
    device = choose_device(job.device if device == "auto" else device)
    recorder.update(
        device=cuda_name() if device == "cuda" else f"CPU ({platform.machine()})", versions=_versions()
    )
    clips = open_release(run.release).clips
    share = 0 if run.model else TRAINING_SHARE
    reached, stage = 0.0, ""

    def progress(done: float, step: str) -> None:
        nonlocal reached, stage
        reached, stage = done, step
        job.progress(done, step)

    features = FeatureCache(
        settings.REPLAB_CACHE / "features",
        settings.REPLAB_FEATURE_CACHE_BYTES,
        device,
        settings.REPLAB_HOME / "backbones",
        lambda done, step: job.progress(reached, f"{stage}: {step}, {done:.0%}"),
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
    )
    if not run.model:
        started, learned = time.monotonic(), training_clips(clips)
        weights = method.train(learned, parse_settings(method.settings_type, run.settings), context)
        model_hash = storage.put_bytes(pack_model(method.name, with_provenance(weights, learned)))
        recorder.update(model=model_hash, training_seconds=time.monotonic() - started)
    recorder.replace_checkpoint("")
    # From the stored file, so that the scores are those of the model that people download.
    weights = unpack_model(storage.read_bytes(run.model))[1]
    model = method.load(weights, context)
    recorder.update(seen_clips=count_seen(weights, (clip for _, clip, _ in scored_clips(clips))))
    store_evaluation(run, evaluate(method, model, clips, within(progress, share, 1)))
    return {"run": run.pk}


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in RECORDED_PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
