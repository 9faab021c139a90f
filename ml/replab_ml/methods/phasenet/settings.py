from dataclasses import dataclass

from replab_ml.methods.settings import setting


@dataclass(frozen=True)
class PhaseNetSettings:
    rhythm_steps: int = setting(7000, "Steps on simulated curves, for tempo and pauses.", low=1, high=10**6)
    pose_steps: int = setting(4000, "Steps on the salient poses, for action and phase.", low=1, high=10**6)
    tuning_steps: int = setting(600, "Most steps on pose sequences with cycles.", low=0, high=10**6)
