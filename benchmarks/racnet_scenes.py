"""RACnet's preset `small` on QUVA, with each scene counted by a model that never saw it."""

import time
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch

from replab_core.progress import ignore_progress
from replab_datasets.formats.reading.reader import read
from replab_datasets.records import ClipRecord, Split
from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.racnet import RacNet
from replab_ml.methods.settings import parse_settings
from replab_ml.metrics import intervals, score
from replab_vision.flow.extract import extract_flow
from tests.support import SHARED_DATA

FOLDS = 2


def scene_of(video: ClipRecord | Path) -> str:
    """`007_pommel_practice.mp4` shows the scene `pommel`."""
    return Path(video.name).stem.split("_")[1]


def main() -> None:
    torch.set_num_threads(1)
    clips = [replace(clip, split=Split.TRAIN) for clip in read(SHARED_DATA / "quva").collection.clips]
    largest_first = [scene for scene, _ in Counter(sorted(map(scene_of, clips))).most_common()]
    flow_in = cache(lambda path: extract_flow(path, ignore_progress))
    method, context = RacNet(), Context(video_flow=lambda video: flow_in(video.path()))
    settings = parse_settings(method.settings_type, method.presets["small"])
    predicted, true = [], []
    for fold in range(FOLDS):
        held_out, started = largest_first[fold::FOLDS], time.process_time()
        learned = [clip for clip in clips if scene_of(clip) not in held_out]
        model = method.load(method.train(learned, settings, context), context)
        print(f"Trained on {len(learned)} clips in {time.process_time() - started:.0f} CPU-s")
        for clip in clips:
            if scene_of(clip) in held_out and clip.labels:
                predicted.append(model.predict(ClipInput(video=clip.video)).blind.count)
                true.append(len(clip.labels.cycles))
    print(f"{score(predicted, true)}, 95% {intervals(predicted, true)} (target 0.25 / 0.65)")


if __name__ == "__main__":
    if SHARED_DATA.is_dir():
        main()
    else:
        print("Not run: it needs the datasets in ../shared/data.")
