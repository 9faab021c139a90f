"""What the shipped model learns from, and how it is cross-validated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from replab_datasets.actions import STANDARD_ACTIONS
from replab_datasets.formats.reading.reader import read
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split
from replab_ml.counting.counter import counter_from_bytes
from replab_ml.methods.base import ClipInput, Context, Prediction, Predictions
from replab_ml.methods.model_file import pack_model
from replab_ml.methods.phasenet import PhaseNet
from replab_ml.methods.phasenet.settings import PhaseNetSettings
from replab_ml.methods.phasenet.tempo import poses_at
from replab_ml.methods.provenance import with_provenance
lazy from replab_ml.methods.phasenet.train import simulated_start

SETS = ("countix-fitness-pose", "repcount-pose")
FOLDS = 3
_NOTHING = Predictions(Prediction(0))
SPEEDS = {"as published": 1, "a third of the frame rate": 3, "a quarter of the speed": 1 / 4}
"""The clip's frames for each frame that is counted."""


def read_sets(folder: Path) -> dict[str, Sequence[ClipRecord]]:
    return {name: read(folder / name).collection.clips for name in SETS}


class Trainer:
    """Trains the recipe on any clips. The stage that no clip has a part in is done only once."""

    def __init__(self, context: Context, settings: PhaseNetSettings) -> None:
        self._settings = settings
        self._start = simulated_start(settings, context)
        self._context = replace(context, load_checkpoint=lambda: self._start)

    def train(self, clips: Sequence[ClipRecord]) -> bytes:
        names = {action.name for action in STANDARD_ACTIONS}
        ours = [clip for clip in clips if clip.action in names]
        weights = PhaseNet().train(ours, self._settings, self._context)
        return pack_model(PhaseNet.name, with_provenance(weights, ours))


def folds_of(clips: Sequence[ClipRecord]) -> list[list[ClipRecord]]:
    """The test clips, dealt out so that each fold has its share of every action."""
    tests = sorted((clip for clip in clips if clip.split is Split.TEST), key=lambda clip: clip.action)
    return [tests[fold::FOLDS] for fold in range(FOLDS)]


@dataclass(frozen=True)
class Answer:
    clip: ClipRecord
    labels: Labels
    blind: Prediction
    told: Prediction  # with the action given, as it is for a suggestion
    speed: float  # one of SPEEDS


def cross_validate(trainer: Trainer, clips: Sequence[ClipRecord]) -> Iterator[Answer]:
    """Each test clip with poses, counted by a model that never saw it, at each speed."""
    for fold in folds_of(clips):
        counter = counter_from_bytes(trainer.train([clip for clip in clips if clip not in fold]), "A fold")
        for clip in fold:
            if not clip.labels or not clip.poses:
                continue
            poses = clip.poses()
            if not poses.found.any():
                continue
            for speed in SPEEDS.values():
                played = poses_at(poses, np.arange(0, len(poses), speed))
                answers = counter.model.predict(ClipInput(played)) if played.found.any() else _NOTHING
                told = answers.by_action.get(clip.action, answers.blind)
                yield Answer(clip, clip.labels, answers.blind, told, speed)
