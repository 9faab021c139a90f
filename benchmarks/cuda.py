"""The checks that need a GPU, and so cannot be tests: each compares CUDA with the CPU.

python -m benchmarks.cuda [tables] [resuming] [backbone] [workers]
"""

import time
from dataclasses import replace
from functools import cache

import numpy as np
import torch

from benchmarks.running import run_parts
from benchmarks.training import release
from replab_datasets.formats.reading.reader import read
from replab_datasets.records import FileRef, Split
from replab_ml.backbone.cache import FeatureCache
from replab_ml.backbone.swin import Swin
from replab_ml.backbone.weights import load_weights
from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.registry import get_method
from replab_ml.methods.settings import parse_settings
from replab_vision.video.reader import read_frames
from tests.support import SHARED_DATA, wait_until
from tests.support.installation import Installation

GPU = "cuda"
SHORT = {
    "gmfl-net": {"epochs": 3},
    "poserac": {"epochs": 3},
    "racnet-pose": {"epochs": 3},
    "phasenet": {"rhythm_steps": 100, "pose_steps": 100, "tuning_steps": 50},
}
LEARNED, COUNTED = 20, 4  # clips
MOST_CURVE_GAP = 0.01
LEAST_SIMILARITY = 0.999


@cache
def posed_clips():
    clips = read(SHARED_DATA / "repcount-pose").collection.clips
    return [replace(clip, split=Split.TRAIN) for clip in clips if clip.poses and clip.poses().found.all()]


def train(name, context, chosen=()):
    method = get_method(name)
    settings = parse_settings(method.settings_type, dict(chosen) | SHORT[name])
    return method.train(posed_clips()[:LEARNED], settings, context)


def curves_of(name, weights, device):
    model = get_method(name).load(weights, Context(device=device))
    answers = [model.predict(ClipInput(clip.poses())).blind for clip in posed_clips()[-COUNTED:]]
    return np.concatenate([answer.curve for answer in answers])


def tables(scratch):
    """Each preset and each row of the papers' tables trains on the GPU, and then counts as on the CPU."""
    for name in SHORT:
        method = get_method(name)
        rows = [row for table in method.sweeps.values() for row in table.values()]
        gaps = []
        for chosen in ({}, *method.presets.values(), *rows):
            weights = train(name, Context(device=GPU), chosen)
            gaps.append(np.abs(curves_of(name, weights, GPU) - curves_of(name, weights, "cpu")).max())
        print(f"{name}: {len(gaps)} settings, whose curves differ from the CPU's by {max(gaps):.1e} at most")
        np.testing.assert_array_less(gaps, MOST_CURVE_GAP)


def resumed(name, first_device, second_device):
    """The weights of a whole run, and of one that goes on from its first checkpoint."""
    saved, epochs = [], []
    whole = train(name, Context(device=first_device, save_checkpoint=saved.append))
    going_on = Context(
        device=second_device, load_checkpoint=lambda: saved[0], record=lambda epoch, _: epochs.append(epoch)
    )
    again = train(name, going_on)
    assert epochs[0] == 2, f"{name} resumed at epoch {epochs[0]}"
    return whole.tensors, again.tensors


def resuming(scratch):
    for name in SHORT:
        for devices in ((GPU, GPU), (GPU, "cpu"), ("cpu", GPU)):
            whole, again = resumed(name, *devices)
            gap = max(np.abs(whole[key] - again[key]).max() for key in whole if whole[key].dtype.kind == "f")
            print(f"{name}, {', then '.join(devices)}: weights within {gap:.1e} of an unbroken run's")


def backbone(scratch):
    videos = sorted((SHARED_DATA / "quva/videos").iterdir())
    features = FeatureCache(scratch / "features", 2**34, GPU, scratch)
    pictures = np.stack([next(read_frames(video)).rgb((224, 224)) for video in videos])
    swin, exact = (
        features.load_backbone("swin-t"),
        Swin(load_weights("swin-t", scratch), "cpu", torch.float32),
    )
    ours, theirs = (torch.tensor(network(pictures)).flatten(1).double() for network in (swin, exact))
    cosine = torch.cosine_similarity(ours, theirs).min().item()
    print(f"Backbone: cosine similarity {cosine:.5f} at least to single precision, on {len(videos)} frames")
    np.testing.assert_array_less(LEAST_SIMILARITY, cosine)
    started = time.perf_counter()
    frames = sum(len(features(FileRef(lambda video=video: video), "swin-t")) for video in videos)
    print(f"From video to cache: {frames:,} frames, {frames / (time.perf_counter() - started):.0f} a second")


def workers(scratch):
    """With a CPU worker idle beside it, the GPU worker still gets every run whose device is `auto`."""
    installation = Installation(scratch / "home")
    try:
        print(installation.run("doctor").stdout)
        release(installation, "fitness")
        api = installation.serve().create_user()
        installation.start("worker", "--queues", "train", "--device", "cpu")
        count_workers = "from replab_jobs.models import Worker; print(Worker.objects.count())"
        wait_until(lambda: installation.python(count_workers) == "2", what="both workers")
        runs = api.post("releases/1/train/", method="gmfl-net", settings={"epochs": 2}, seeds=[0, 1])
        for run in runs:
            assert api.finished(run["job"])["state"] == "done"
        devices = {api.get(f"runs/{run['id']}/")["device"] for run in runs}
        print(f"{len(runs)} runs went to: {', '.join(devices)}")
        assert devices == {torch.cuda.get_device_name()}
    finally:
        installation.close()


if __name__ == "__main__":
    if torch.cuda.is_available():
        run_parts({part.__name__: part for part in (tables, resuming, backbone, workers)})
    else:
        print("Not run: it needs a GPU.")
