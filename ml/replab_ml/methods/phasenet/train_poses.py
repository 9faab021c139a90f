"""Trains the two networks that look at poses.

The pose network gives one frame's action and its phase in every action. The classifier looks at both ends of
a movement, and says which action that is, or that it is some other movement, or none.
"""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from replab_ml.methods.base import Context
from replab_ml.methods.phasenet.augmentation import other_movements, viewed, walking, with_true_depth
from replab_ml.methods.phasenet.examples import Examples
from replab_ml.methods.phasenet.features import FEATURE_COUNT, frame_features, pair_features, pose_features
from replab_ml.methods.phasenet.networks import CLASSIFIER, Array, ensemble, new_ensemble, part
from replab_ml.methods.phasenet.stages import EPOCHS, Tensors, Trainable
from replab_ml.methods.training import Training, build, device_of, fit

MEMBERS = 3
_WIDTH = 160
_PAIRS, _OTHERS, _WALKS, _STILLS = 128, 48, 12, 6  # in a batch
_BATCHES_AT_ONCE = 10
_CLIPS_TO_SPARE = 6  # an action with this many clips can hide a third of them from each member


class _Batch(NamedTuple):
    # For the pose network: the first pose of each known pair, then the second of each.
    frames: Array  # (poses, features)
    phases: Array  # (poses,)
    sees: Array  # (members, poses): whether that member may learn from it
    # For the classifier: the known pairs, then the made-up ones.
    pairs: Array  # (pairs, features)
    classes: Array  # (pairs,)


def spared_by(examples: Examples) -> np.ndarray:
    """For each clip, the member that never sees it, or -1.

    That member's curve for the clip has the faults of a new clip's, which the rhythm network must learn.
    """
    members = np.full(examples.clip.max() + 1, -1)
    for action in range(len(examples.actions)):
        if len(np.unique(examples.clip[examples.action == action])) >= _CLIPS_TO_SPARE:
            clips = [each.clip for each in examples.sequences if each.action == action]
            members[clips] = np.arange(len(clips)) % MEMBERS
    return members


def learn_poses(examples: Examples, steps: int, context: Context) -> Tensors:
    rng, actions = np.random.default_rng(context.seed), len(examples.actions)
    start = {
        "frame": new_ensemble(rng, MEMBERS, (2 * FEATURE_COUNT, _WIDTH, _WIDTH, 2 * actions)),
        CLASSIFIER: new_ensemble(rng, 1, (2 * FEATURE_COUNT, _WIDTH, _WIDTH, actions + 2)),
    }
    flat = {f"{name}/{key}": array for name, arrays in start.items() for key, array in arrays.items()}
    network = build(lambda: Trainable(flat), context)
    draws, spared = ceil(steps / (EPOCHS * _BATCHES_AT_ONCE)), spared_by(examples)

    def batches(rng: np.random.Generator) -> Iterator[_Batch]:
        for _ in range(draws):
            yield from _draw(rng, examples, spared)

    def losses(batch: _Batch) -> dict[str, Tensor]:
        return _losses(network, _Batch(*(torch.from_numpy(array).to(device_of(network)) for array in batch)))

    fit(network, Training(EPOCHS, 3e-3, draws * _BATCHES_AT_ONCE, batches, losses, weight_decay=0.1), context)
    return network.arrays()


def _draw(rng: np.random.Generator, examples: Examples, spared: np.ndarray) -> Iterator[_Batch]:
    """Several batches. Pair `i` goes to batch `i % _BATCHES_AT_ONCE`, so each has its known pairs first."""
    known, others, walks, stills = (size * _BATCHES_AT_ONCE for size in (_PAIRS, _OTHERS, _WALKS, _STILLS))
    picks = rng.choice(len(examples.chance), known, p=examples.chance)
    bodies, phases = _blended(rng, examples, picks)

    starts = np.where(rng.random(known) < 0.5, bodies[0], bodies[1])
    standing_still = np.stack([starts[..., -stills:]] * 2)
    made_up = other_movements(rng, starts[..., :others]), walking(rng, walks), standing_still
    other_class, idle_class = len(examples.actions), len(examples.actions) + 1
    made_up_classes = np.repeat([other_class, idle_class], [others, walks + stills])
    classes = np.concatenate([examples.action[picks], made_up_classes])

    freedom = np.where(examples.rigid[picks], np.float32(1), np.float32(0.35))
    freedom = np.concatenate([freedom, freedom[:others], np.ones(walks, np.float32), freedom[-stills:]])
    sided = np.pad(examples.sided[examples.action[picks]], (0, len(made_up_classes)))
    seen = viewed(rng, np.concatenate([bodies, *made_up], axis=-1), freedom, sided)
    features = np.stack([pose_features(body) for body in seen])  # (2, pairs, features)
    sees = spared[examples.clip[picks]] != np.arange(MEMBERS)[:, None]

    for batch in range(_BATCHES_AT_ONCE):
        ours = slice(batch, None, _BATCHES_AT_ONCE)
        first, second = features[:, ours]
        pairs = pair_features(first, second)
        # The classifier is not told which is pose I, so half of the differences change sign.
        pairs[rng.random(len(pairs)) < 0.5, FEATURE_COUNT:] *= -1
        yield _Batch(
            frames=_frames(rng, first[:_PAIRS], second[:_PAIRS]),
            phases=phases[:, ours].ravel(),
            sees=np.tile(sees[:, ours], 2),
            pairs=pairs,
            classes=classes[ours].copy(),
        )


def _blended(
    rng: np.random.Generator, examples: Examples, picks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(2, joints, 3, pairs) bodies and (2, pairs) phases. Salient poses move up to halfway to each other."""
    ends = with_true_depth(np.stack([examples.bodies.take(pose, -1) for pose in examples.pairs[:, picks]]))
    phases = examples.phases[:, picks]
    inward = (rng.random((2, len(picks)), np.float32) * 0.6 - 0.1).clip(0) * examples.salient[picks]
    # Reversing the first axis gives each pose's partner.
    return ends + inward[:, None, None] * (ends[::-1] - ends), phases + inward * (phases[::-1] - phases)


def _frames(rng: np.random.Generator, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """What the pose network sees of each pair's poses, given a made-up usual pose between the two."""
    usual = first + (second - first) * rng.random((_PAIRS, 1), np.float32)
    strangers = np.roll(usual, 1, axis=0)  # near a cut, the usual pose is partly somebody else's
    usual += (strangers - usual) * 0.8 * rng.random((_PAIRS, 1), np.float32) ** 3
    return np.concatenate([frame_features(first, usual), frame_features(second, usual)])


def _losses(network: Trainable, batch: _Batch) -> dict[str, Tensor]:
    parameters = network.named()
    # Each (members, poses, actions).
    action_logits, phase_logits = ensemble(part(parameters, "frame"), batch.frames).float().chunk(2, dim=-1)
    actions = batch.classes[:_PAIRS].repeat(MEMBERS, 2)
    action = functional.cross_entropy(action_logits.mT, actions, reduction="none", label_smoothing=0.05)
    own_phase_logits = phase_logits.gather(2, actions[..., None])[..., 0]  # only the true action's is taught
    phase = functional.binary_cross_entropy_with_logits(
        own_phase_logits, batch.phases.expand(MEMBERS, -1), reduction="none"
    )
    action, phase = (action * batch.sees).mean(), (phase * batch.sees).mean()
    pair_logits = ensemble(part(parameters, CLASSIFIER), batch.pairs)[0].float()  # it has one member
    pair = functional.cross_entropy(pair_logits, batch.classes, label_smoothing=0.02)
    return {"loss": 0.5 * action + 2 * phase + pair, "phase_loss": phase, "action_loss": pair}
