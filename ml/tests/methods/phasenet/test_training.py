from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import numpy as safetensors

from replab_core.errors import UserError
from replab_datasets.demo.figure import Stance, landmarks
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split
from replab_ml.counting import SHIPPED_MODEL
from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.model_file import pack_model, unpack_model
from replab_ml.methods.phasenet import PhaseNet, networks
from replab_ml.methods.phasenet.examples import gather_examples
from replab_ml.methods.phasenet.settings import PhaseNetSettings
from replab_vision.pose.sequence import KeyPoses
from tests.support.exercises import exercise, labelled, seen

BRIEF = PhaseNetSettings(rhythm_steps=10, pose_steps=10, tuning_steps=10)
CLIPS = [labelled("bow", 3, turn=30), labelled("bow", 4, turn=60), labelled("squat", 5)]


def trained_after_the_rhythm_stage(clips):
    """That stage is the slow one and sees no clip, so the shipped model's stands in for it."""
    tensors = unpack_model(SHIPPED_MODEL.read_bytes())[1].tensors
    checkpoint = safetensors.save({name: array for name, array in tensors.items() if "rhythm/" in name})
    context = Context(load_checkpoint=lambda: checkpoint)
    return PhaseNet().load(PhaseNet().train(clips, replace(BRIEF, pose_steps=200), context), context)


def as_key_poses(clip):
    starts = np.array(clip.labels.cycles)[:, 0]
    poses = clip.poses().landmarks[[*starts, *(starts + 20)]]
    given = KeyPoses(poses, np.repeat([1, 2], len(starts)), np.arange(len(poses)))
    return replace(clip, poses=None, labels=None, key_poses=lambda: given)


def as_marks(clip):
    starts = tuple(start for start, _ in clip.labels.cycles)
    return replace(clip, labels=Labels(pose1=starts, pose2=tuple(start + 20 for start in starts)))


@pytest.mark.parametrize(
    "form", [lambda clip: clip, as_marks, as_key_poses], ids=["cycles", "marks", "poses"]
)
def test_two_clips_teach_it_a_new_action(form):
    model = trained_after_the_rhythm_stage([form(clip) for clip in CLIPS])
    answers = model.predict(ClipInput(exercise("bow", 8, period=55, turn=-45)[0]))
    assert (answers.blind.action, answers.blind.count) == ("bow", 8)
    assert [each.pose2 for each in answers.blind.repetitions] == pytest.approx(47 + 55 * np.arange(8), abs=5)
    assert set(answers.by_action) == {"bow", "squat"}


def test_the_same_seed_gives_the_same_file_even_when_resumed_in_any_stage():
    checkpoints, losses, shares = [], {}, []
    context = Context(
        seed=3,
        save_checkpoint=checkpoints.append,
        record=lambda epoch, figures: losses.update({epoch: figures["loss"]}),
        progress=lambda share, step: shares.append(share),
    )
    whole = PhaseNet().train(CLIPS, BRIEF, context)
    assert list(losses) == list(range(1, 31)) and losses[20] < losses[11]
    assert shares == sorted(shares) and shares[-1] > 0.95
    for checkpoint in (checkpoints[0], checkpoints[len(checkpoints) // 2], checkpoints[-2]):
        resumed = PhaseNet().train(
            CLIPS, BRIEF, Context(seed=3, load_checkpoint=lambda data=checkpoint: data)
        )
        assert pack_model("phasenet", resumed) == pack_model("phasenet", whole)


def test_clips_that_show_only_one_pose_are_refused():
    with pytest.raises(UserError, match="both salient poses"):
        PhaseNet().train([replace(CLIPS[0], labels=Labels(pose1=(20,)))], BRIEF, Context())


def test_only_an_action_from_left_to_right_is_kept_from_the_mirror():
    sway = (1 - np.cos(np.arange(161) * 2 * np.pi / 40)) / 2
    points = landmarks(Stance(), Stance(), sway)
    points[..., 0] += points[..., 1] * (sway[:, None] - 0.5)
    labels = Labels(cycles=((0, 40), (40, 80), (80, 120)))
    swaying = ClipRecord(Split.TRAIN, "sway.mp4", action="sway", labels=labels, poses=lambda: seen(points, 0))
    examples = gather_examples([*CLIPS, swaying], np.random.default_rng(0))
    assert dict(zip(examples.actions, examples.sided, strict=True)) == {"bow": 0, "squat": 0, "sway": 1}


def test_numpy_runs_the_rhythm_network_as_torch_does():
    random = np.random.default_rng(0)
    parameters, clips = networks.new_rhythm(random, 4), random.standard_normal((2, 256, 4), np.float32)
    tensors = {name: torch.tensor(array) for name, array in parameters.items()}
    expected = networks.rhythm(torch, tensors, torch.tensor(clips)).numpy()
    np.testing.assert_allclose(networks.rhythm(np, parameters, clips), expected, atol=1e-4)
