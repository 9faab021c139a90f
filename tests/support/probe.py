"""A method that trains at once and answers as it is told."""

from dataclasses import dataclass

import numpy as np

from replab_core.errors import UserError
from replab_ml.methods.base import Method, Model, Prediction, Predictions, Weights
from replab_ml.methods.settings import setting


@dataclass(frozen=True)
class ProbeSettings:
    answer: int = setting(4, "Added to the seed.", low=0, high=99)
    breaks: bool = setting(False, "Fails after its first checkpoint.")
    faithful: bool = setting(False, "Changes nothing but the run's settings.")


@dataclass
class ProbeModel(Model):
    answer: int

    def predict(self, clip):
        by_action = {"squat": Prediction(self.answer + 1), "other": Prediction(1)}
        return Predictions(
            Prediction(self.answer, action="squat", curve=np.linspace(0, 1, len(clip.poses))), by_action
        )


class Probe(Method):
    """Stands in for a method from another package, and notes what it is shown."""

    name = title = summary = "probe"
    settings_type = ProbeSettings
    presets = {"low": {"answer": 1}, "paper": {"faithful": True}}
    cpu_preset = "low"
    sweeps = {"Table 1": {"Three": {"answer": 3}, "Five": {"answer": 5}}}

    def lacks(self, clips):
        return None if clips else "No clips."

    def train(self, clips, settings, context):
        context.log(f"saw {sorted({str(clip.split) for clip in clips})}")
        if settings.breaks and context.load_checkpoint() != b"epoch 1":
            context.save_checkpoint(b"epoch 1")
            raise UserError("It broke.")
        context.record(1, {"loss": 0.25, "diverged": float("nan")})
        return Weights({"answer": settings.answer + context.seed})

    def load(self, weights, context):
        return ProbeModel(weights.config["answer"])
