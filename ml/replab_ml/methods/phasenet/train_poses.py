"""Trains the two networks that look at poses.

The pose network gives one frame's action and its phase in every action. The classifier looks at both ends of
a movement, and says which action that is, or that it is some other movement, or none.
"""

from collections.abc import Iterator
from math import ceil

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from replab_ml.methods.base import Context
from replab_ml.methods.phasenet.augmentation import other_movements, viewed, walking, with_true_depth
from replab_ml.methods.phasenet.examples import Examples
from replab_ml.methods.phasenet.features import FEATURE_COUNT, frame_features, pair_features, pose_features
from replab_ml.methods.phasenet.networks import CLASSIFIER, ensemble, new_ensemble, part
from replab_ml.methods.phasenet.stages import EPOCHS, Tensors, Trainable
from replab_ml.methods.training import Training, build, device_of, fit

MEMBERS = 3
_WIDTH = 160
_PAIRS, _OTHERS, _WALKS, _STILLS = 128, 48, 12, 6  # in a batch
_BATCHES_AT_ONCE = 10
_CLIPS_TO_SPARE = 6  # an action with this many clips can hide a third of them from each member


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

    def batches(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
        for _ in range(draws):
            yield from _draw(rng, examples, spared)

    def losses(batch: tuple[np.ndarray, ...]) -> dict[str, Tensor]:
        return _losses(network, *(torch.from_numpy(array).to(device_of(network)) for array in batch))

    fit(network, Training(EPOCHS, 3e-3, draws * _BATCHES_AT_ONCE, batches, losses, weight_decay=0.1), context)
    return network.arrays()


def _draw(
    rng: np.random.Generator, examples: Examples, spared: np.ndarray
) -> Iterator[tuple[np.ndarray, ...]]:
    """Several batches. Pair `i` goes to batch `i % _BATCHES_AT_ONCE`, so each has its known pairs first."""
    known, others, walks, stills = (size * _BATCHES_AT_ONCE for size in (_PAIRS, _OTHERS, _WALKS, _STILLS))
    picks = rng.choice(len(examples.chance), known, p=examples.chance)
    ends = with_true_depth(np.stack([examples.bodies.take(pose, -1) for pose in examples.pairs[:, picks]]))
    inward = (rng.random((2, known), np.float32) * 0.6 - 0.1).clip(0) * examples.salient[picks]
    bodies = ends + inward[:, None, None] * (ends[::-1] - ends)
    phases = examples.phases[:, picks]
    phases = phases + inward * (phases[::-1] - phases)

    starts = np.where(rng.random(known) < 0.5, bodies[0], bodies[1])
    made_up = (other_movements(rng, starts[..., :others]), walking(rng, walks), [starts[..., -stills:]] * 2)
    freedom = np.where(examples.rigid[picks], np.float32(1), np.float32(0.35))
    freedom = np.concatenate([freedom, freedom[:others], np.ones(walks, np.float32), freedom[-stills:]])
    sided = np.pad(examples.sided[examples.action[picks]], (0, len(freedom) - known))
    seen = viewed(rng, np.concatenate([bodies, *made_up], axis=-1), freedom, sided)
    features = np.stack([pose_features(body) for body in seen])
    other = len(examples.actions)
    classes = np.concatenate(
        [examples.action[picks], np.repeat([other, other + 1], [others, walks + stills])]
    )
    sees = spared[examples.clip[picks]] != np.arange(MEMBERS)[:, None]
    for batch in range(_BATCHES_AT_ONCE):
        ours = slice(batch, None, _BATCHES_AT_ONCE)
        first, second = features[:, ours]
        pairs = pair_features(first, second)
        # The classifier is not told which is pose I.
        pairs[rng.random(len(pairs)) < 0.5, FEATURE_COUNT:] *= -1
        first, second = first[:_PAIRS], second[:_PAIRS]
        usual = first + (second - first) * rng.random((_PAIRS, 1), np.float32)
        usual += (np.roll(usual, 1, axis=0) - usual) * 0.8 * rng.random((_PAIRS, 1), np.float32) ** 3  # a cut
        frames = np.concatenate([frame_features(first, usual), frame_features(second, usual)])
        yield frames, phases[:, ours].ravel(), np.tile(sees[:, ours], 2), pairs, classes[ours].copy()


def _losses(
    network: Trainable, frames: Tensor, phases: Tensor, sees: Tensor, pairs: Tensor, classes: Tensor
) -> dict[str, Tensor]:
    parameters = network.named()
    action_logits, phase_logits = ensemble(part(parameters, "frame"), frames).float().chunk(2, dim=-1)
    actions = classes[:_PAIRS].repeat(MEMBERS, 2)
    action = functional.cross_entropy(action_logits.mT, actions, reduction="none", label_smoothing=0.05)
    phase = functional.binary_cross_entropy_with_logits(
        phase_logits.gather(2, actions[..., None])[..., 0], phases.expand(MEMBERS, -1), reduction="none"
    )
    action, phase = (action * sees).mean(), (phase * sees).mean()
    chances = ensemble(part(parameters, CLASSIFIER), pairs)[0].float()
    pair = functional.cross_entropy(chances, classes, label_smoothing=0.02)
    return {"loss": 0.5 * action + 2 * phase + pair, "phase_loss": phase, "action_loss": pair}
