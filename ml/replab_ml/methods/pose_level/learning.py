"""Training a pose-level network on salient poses, by binary cross entropy and a triplet loss."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from replab_core.errors import UserError
from replab_datasets.records import ClipRecord
from replab_ml.methods.base import Context, Weights
from replab_ml.methods.holdout import validation_mask
from replab_ml.methods.pose_level import PoseLevelSettings
from replab_ml.methods.pose_level.model import logits_of
from replab_ml.methods.pose_level.samples import PosePool, Samples
from replab_ml.methods.pose_level.scores import pose_curves
from replab_ml.methods.salient import salient_poses
from replab_ml.methods.training import Training, build, device_of, fit, tensors_of

_LEAST_AUGMENTED_STEPS = 8  # a few poses still give any number of blends


def triplet_loss(features: Tensor, classes: Tensor, margin: float) -> Tensor:
    """Each anchor against its least similar positive and its most similar negative in the batch."""
    unit = functional.normalize(features.float(), dim=1)
    similarity, same = unit @ unit.T, classes[:, None] == classes
    others = ~torch.eye(len(classes), dtype=torch.bool, device=classes.device)
    positive = similarity.masked_fill(~(same & others), math.inf).amin(dim=1)
    negative = similarity.masked_fill(same, -math.inf).amax(dim=1)
    anchors = positive.isfinite() & negative.isfinite()
    return (negative - positive + margin).relu().sum() / anchors.sum().clamp(min=1)


def train(
    make_network: Callable[[int], nn.Module],
    clips: Sequence[ClipRecord],
    settings: PoseLevelSettings,
    context: Context,
) -> Weights:
    salient = salient_poses(clips)
    held = validation_mask([each.clip for each in salient], settings.validation_share, context.seed)
    learned = [each for each, out in zip(salient, held, strict=True) if not out]
    if not any(len(each.pose1) for each in learned) or not any(len(each.pose2) for each in learned):
        raise UserError("The training clips need both salient poses, on frames where a person was found.")
    actions = sorted({each.action for each in learned})
    checked = [each for each, out in zip(salient, held, strict=True) if out and each.action in actions]
    pool = PosePool(learned, actions)
    plain = pool.plain()
    context.log(f"{len(plain):,} salient poses of {len(learned)} clips; {len(checked)} clips for validation.")

    network = build(lambda: make_network(len(actions) * settings.outputs_per_action), context)
    steps = max(len(plain) // settings.batch_size, _LEAST_AUGMENTED_STEPS if settings.augment else 1)

    def batches(random: np.random.Generator) -> Iterator[Samples]:
        samples = pool.augmented(steps * settings.batch_size, random) if settings.augment else plain
        return (samples[rows] for rows in np.array_split(random.permutation(len(samples)), steps))

    def losses(samples: Samples) -> dict[str, Tensor]:
        arrays = samples.poses, samples.targets(len(actions), settings.outputs_per_action), samples.classes()
        poses, targets, classes = (torch.from_numpy(array).to(device_of(network)) for array in arrays)
        logits, features = network(poses)
        bce = functional.binary_cross_entropy_with_logits(logits, targets)
        triplet = triplet_loss(features, classes, settings.triplet_margin)
        return {"loss": bce + settings.triplet_weight * triplet, "bce": bce, "triplet": triplet}

    validation = PosePool(checked, actions).plain() if checked else None

    def validate() -> dict[str, float]:
        if validation is None:
            return {}
        parts = np.array_split(np.arange(len(validation)), math.ceil(len(validation) / 512))
        loss = np.mean([losses(validation[rows])["loss"].item() for rows in parts])
        return {"validation_loss": float(loss)}

    training = Training(
        settings.epochs, settings.learning_rate, steps, batches, losses, validate, settings.schedule
    )
    fit(network, training, context)
    config = {"settings": asdict(settings), "actions": actions}
    return Weights(config | {"mean_scores": _mean_scores(network, plain, len(actions))}, tensors_of(network))


def _mean_scores(network: nn.Module, samples: Samples, action_count: int) -> list[list[float]]:
    """For each action, the mean score of its pose II and of its pose I."""
    curves = pose_curves(logits_of(network, samples.poses).reshape(len(samples), action_count, -1))
    own = curves[np.arange(len(samples)), samples.actions]

    def mean(action: int, phase: int) -> float:
        scores = own[(samples.actions == action) & (samples.phases == phase)]
        return float(scores.mean()) if scores.size else phase

    return [[mean(action, 0), mean(action, 1)] for action in range(action_count)]
