from dataclasses import dataclass

from replab_ml.methods.settings import setting


@dataclass(frozen=True)
class PhaseNetSettings:
    rhythm_steps: int = setting(10_000, "Steps on simulated curves, for tempo and pauses.", low=1, high=10**6)
    pose_steps: int = setting(6000, "Steps on the salient poses, for action and phase.", low=1, high=10**6)
    tuning_steps: int = setting(1000, "Most steps on pose sequences with cycles.", low=0, high=10**6)
