"""The baseline that looks at nothing. A method that cannot beat it has learned nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord
from replab_ml.methods.base import ClipInput, Context, Method, Model, Prediction, Predictions, Weights
from replab_ml.methods.settings import setting


@dataclass(frozen=True)
class ConstantSettings:
    count: int = setting(
        0,
        "The answer for every clip. 0 takes the one with the least MAE on the training clips.",
        low=0,
        high=1e5,
    )


@dataclass(frozen=True)
class ConstantModel(Model):
    count: int

    def predict(self, clip: ClipInput) -> Predictions:
        return Predictions(Prediction(self.count))


class Constant(Method[ConstantSettings]):
    name = "constant"
    title = "Constant"
    summary = "Gives every clip the same count: the floor that any other method has to beat."
    settings_type = ConstantSettings

    def can_use(self, clip: ClipInput) -> bool:
        return True

    def lacks(self, clips: Sequence[ClipRecord]) -> str | None:
        return None if _counts(clips) else "No training clip has a count, cycles or pose marks."

    def train(self, clips: Sequence[ClipRecord], settings: ConstantSettings, context: Context) -> Weights:
        # MAE divides each error by the true count, so its minimum is the median weighted by 1 / count.
        counts = np.sort(_counts(clips))
        weight = np.cumsum(1 / counts)
        count = settings.count or int(counts[np.searchsorted(weight, weight[-1] / 2)])
        context.log(f"The answer is always {count}.")
        return Weights({"count": count})

    def load(self, weights: Weights, context: Context) -> Model:
        return ConstantModel(weights.config["count"])


def _counts(clips: Sequence[ClipRecord]) -> list[int]:
    counts = (_repetitions(clip.labels) for clip in clips if clip.labels)
    return [count for count in counts if count]


def _repetitions(labels: Labels) -> int:
    """Published training sets state no counts. There, pairs of pose marks are the best guide there is."""
    return min(len(labels.pose1), len(labels.pose2)) if labels.count is None else labels.count
