"""RACnet's reference matrix and backbone beside their literal forms, and its memory on a long clip."""

import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from benchmarks.race import race
from replab_datasets.records import FileRef
from replab_ml.backbone import CHANNELS, GRID
from replab_ml.backbone.cache import FeatureCache
from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.racnet.inputs import VideoInputs
from replab_ml.methods.racnet.model import RacModel
from replab_ml.methods.racnet.network import RacNetwork
from replab_ml.methods.racnet.reference import reference_matrix
from replab_ml.methods.racnet.settings import VideoSettings
from tests.support import SHARED_DATA
from tests.support.literal import racnet as literal

LONG_CLIP = 20_000
REAL_CLIP = SHARED_DATA / "clips" / "squat_06.mp4"


def reference(frames: int, count: int) -> None:
    lengths = np.random.default_rng(0).uniform(0.7, 1.3, count + 1).cumsum()
    cycles = list(pairwise((lengths / lengths[-1] * (frames - 1)).astype(int).tolist()))
    ours, theirs = (
        (lambda: reference_matrix(cycles, frames)),
        (lambda: literal.reference_matrix(cycles, frames)),
    )
    np.testing.assert_array_equal(ours(), theirs())
    race(f"Reference matrix, {frames:,} frames and {count} cycles", ours, theirs, target=100, turns=3)


def backbone(cache: FeatureCache) -> None:
    # Imported here, to keep them out of the long clip's memory.
    from transformers import SwinModel

    from replab_ml.backbone.weights import HUB_MODEL
    from replab_vision.video.reader import read_frames
    from tests.support.literal.swin import features_of

    if not REAL_CLIP.exists():
        print(f"Backbone: skipped, since it needs {REAL_CLIP}")
        return
    pictures = np.stack([frame.rgb((224, 224)) for frame in read_frames(REAL_CLIP) if frame.index % 45 == 0])
    swin, plain = cache.load_backbone("swin-t"), SwinModel.from_pretrained(HUB_MODEL).eval()

    def ours() -> np.ndarray:
        return np.concatenate([swin(picture[None]) for picture in pictures])

    first, second = (
        torch.tensor(each).flatten(1).double() for each in (ours(), features_of(plain, pictures))
    )
    cosine = torch.cosine_similarity(first, second).min().item()
    np.testing.assert_array_less(0.999, cosine)
    title = f"Backbone, {len(pictures)} frames, cosine similarity {cosine:.5f} at least"
    race(title, ours, lambda: features_of(plain, pictures), target=2.5, turns=3)


def long_clip(cache: FeatureCache) -> None:
    """With the backbone loaded, but with made-up features in the cache: computing them is timed above."""
    features = np.random.default_rng(0).normal(size=(100, GRID, GRID, CHANNELS)).astype(np.float16)
    with (cache.folder / "swin-t-long.f16").open("wb") as file:
        for _ in range(LONG_CLIP // len(features)):
            file.write(features.tobytes())
    swin = cache.load_backbone("swin-t")
    swin(np.zeros((1, 224, 224, 3), np.uint8))
    settings, started = VideoSettings(), time.process_time()
    inputs = VideoInputs(settings, Context(frame_features=cache))
    model = RacModel(RacNetwork(features.shape[1:], settings).eval(), inputs, settings)
    curve = model.predict(ClipInput(video=FileRef(Path, "long"))).blind.curve
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    print(
        f"Counting {len(curve):,} frames: {int(peak.split()[1]) / 2**20:.2f} GB at most (target 2 GB), "
        f"{len(curve) / (time.process_time() - started):.0f} frames per CPU-second"
    )


def main(part: str = "") -> None:
    """Every part, or only the one named: `speed` or `memory`."""
    with tempfile.TemporaryDirectory() as folder:
        cache = FeatureCache(Path(folder), 2**32, "cpu", Path(folder))
        if part == "memory":
            long_clip(cache)
            return
        torch.set_num_threads(1)
        for frames, count in ((300, 8), (900, 20), (1800, 50)):
            reference(frames, count)
        backbone(cache)
    if not part:  # in a process of its own, whose peak is then that of counting alone
        subprocess.run([sys.executable, "-m", "benchmarks.racnet", "memory"], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
