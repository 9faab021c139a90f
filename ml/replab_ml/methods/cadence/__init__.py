"""Cadence: counts whatever repeats, in pixels or in any skeleton's joints. It has nothing to learn."""

from collections.abc import Sequence
from dataclasses import dataclass

from replab_datasets.records import ClipRecord
from replab_ml.methods.base import ClipInput, Context, Method, Model, Prediction, Predictions, Weights
from replab_ml.methods.cadence.rhythm import find_rhythm
from replab_ml.methods.settings import setting


@dataclass(frozen=True)
class CadenceSettings:
    inputs: str = setting(
        "pixels",
        "What to count from where a clip has both a video and poses. Otherwise it takes the one there is.",
        choices=("pixels", "joints", "both"),
    )


@dataclass(frozen=True)
class CadenceModel(Model):
    inputs: str
    context: Context

    def predict(self, clip: ClipInput) -> Predictions:
        joints = clip.poses.landmarks[..., :2] if clip.poses is not None and clip.poses.found.any() else None
        flow = None if self.inputs == "joints" and joints is not None else self.context.flow_of(clip)
        if flow is None and joints is None:
            return Predictions(Prediction(0))
        if flow is not None and joints is not None:
            is_another_cut = len(joints) != len(flow)  # imported poses need not be of the attached video
            if self.inputs == "pixels" or is_another_cut:
                joints = None
        rhythm = find_rhythm(flow, joints)
        return Predictions(Prediction(len(rhythm.repetitions), rhythm.repetitions, curve=rhythm.curve))


class Cadence(Method[CadenceSettings]):
    name = "cadence"
    title = "Cadence"
    summary = "Counts whatever repeats, in a video's pixels or in its joints. It needs no labels or training."
    settings_type = CadenceSettings

    def can_use(self, clip: ClipInput) -> bool:
        return clip.video is not None or clip.flow is not None or super().can_use(clip)

    def lacks(self, clips: Sequence[ClipRecord]) -> str | None:
        return None

    def train(self, clips: Sequence[ClipRecord], settings: CadenceSettings, context: Context) -> Weights:
        context.log("Cadence has nothing to learn, so its model is ready.")
        return Weights({"inputs": settings.inputs})

    def load(self, weights: Weights, context: Context) -> Model:
        return CadenceModel(weights.config["inputs"], context)
