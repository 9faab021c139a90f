"""PhaseNet: each frame's phase and the clip's own periodicity, read together by a network over time."""

from collections.abc import Sequence

from replab_datasets.records import ClipRecord
from replab_ml.methods.base import Context, Method, Model, Weights
from replab_ml.methods.phasenet.model import PhaseNetModel
from replab_ml.methods.phasenet.settings import PhaseNetSettings
from replab_ml.methods.salient import lacks_salient_poses
lazy from replab_ml.methods.phasenet.train import train_phasenet


class PhaseNet(Method[PhaseNetSettings]):
    name = "phasenet"
    title = "PhaseNet"
    summary = "RepLab's own counter: follows each frame's phase and the clip's periodicity through time."
    settings_type = PhaseNetSettings
    presets = {"quick": {"rhythm_steps": 1000, "pose_steps": 1000, "tuning_steps": 200}}

    def lacks(self, clips: Sequence[ClipRecord]) -> str | None:
        return lacks_salient_poses(clips)

    def train(self, clips: Sequence[ClipRecord], settings: PhaseNetSettings, context: Context) -> Weights:
        return train_phasenet(clips, settings, context)

    def load(self, weights: Weights, context: Context) -> Model:
        return PhaseNetModel(weights)
