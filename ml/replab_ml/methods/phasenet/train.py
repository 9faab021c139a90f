"""PhaseNet's training, stage by stage."""

from collections.abc import Sequence

import numpy as np

from replab_datasets.records import ClipRecord
from replab_ml.methods.base import Context, Weights
from replab_ml.methods.phasenet.examples import Examples, gather_examples
from replab_ml.methods.phasenet.networks import part
from replab_ml.methods.phasenet.real_clips import RealClips
from replab_ml.methods.phasenet.settings import PhaseNetSettings
from replab_ml.methods.phasenet.stages import Stages
from replab_ml.methods.phasenet.tempo import PERIOD
from replab_ml.methods.phasenet.train_poses import learn_poses, spared_by
from replab_ml.methods.phasenet.train_rhythm import learn_rhythm, tune_rhythm

RHYTHM, POSES, TUNING = "rhythm", "poses", "the clips' rhythm"
_MOST_STEPS_PER_CLIP = 15  # of tuning; with more, a few clips would be learned by heart


def train_phasenet(clips: Sequence[ClipRecord], settings: PhaseNetSettings, context: Context) -> Weights:
    examples = gather_examples(clips, np.random.default_rng(context.seed))
    tuning_steps = min(settings.tuning_steps, _MOST_STEPS_PER_CLIP * len(examples.sequences))
    costs = {RHYTHM: settings.rhythm_steps, POSES: settings.pose_steps / 3, TUNING: tuning_steps}
    stages = Stages(context, costs)
    rhythm = stages.run(RHYTHM, lambda stage: learn_rhythm(settings.rhythm_steps, stage))
    poses = stages.run(POSES, lambda stage: learn_poses(examples, settings.pose_steps, stage))
    if tuning_steps:
        simulated, real = rhythm, RealClips(examples, part(poses, "frame"), spared_by(examples))
        rhythm = stages.run(TUNING, lambda stage: tune_rhythm(simulated, real, tuning_steps, stage))
    networks = {RHYTHM: rhythm, POSES: poses}
    return Weights(
        {"actions": examples.actions, "starts_in_pose1": _starts_in_pose1(examples), "period": PERIOD},
        {f"{name}/{key}": array for name, arrays in networks.items() for key, array in arrays.items()},
    )


def _starts_in_pose1(examples: Examples) -> list[bool]:
    """For each action, as most of its labelled cycles do. With none, only a lunge starts in pose II."""
    votes = np.array([-0.5 if action == "lunge" else 0.5 for action in examples.actions])
    for each in examples.sequences:
        votes[each.action] += 1 if each.rest == 1 else -1
    return (votes > 0).tolist()


def simulated_start(settings: PhaseNetSettings, context: Context) -> bytes:
    """A checkpoint after the first stage, from which training on any clips can resume."""
    stages = Stages(context, {RHYTHM: 1})
    stages.run(RHYTHM, lambda stage: learn_rhythm(settings.rhythm_steps, stage))
    return stages.checkpoint()
