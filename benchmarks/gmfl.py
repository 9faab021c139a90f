"""GMFL-Net's inference and training step, beside the equations written literally."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from benchmarks.race import race
from replab_ml.methods.gmfl import GmflSettings
from replab_ml.methods.gmfl.network import GmflNetwork
from replab_ml.methods.pose_level.learning import triplet_loss
from replab_ml.methods.pose_level.model import logits_of
from tests.support.literal import gmfl as literal

OUTPUTS = 16


def inference(network: GmflNetwork, frames: int) -> None:
    poses = torch.rand(frames, 33, 3)
    ours = partial(logits_of, network.eval(), poses.numpy())
    theirs = torch.inference_mode()(lambda: literal.forward(network, poses)[0].numpy())
    np.testing.assert_allclose(ours(), theirs(), atol=1e-4)
    race(f"Inference, a clip of {frames:,} frames", ours, theirs, target=3.5, turns=7)


def training_step(network: GmflNetwork, batch: int) -> None:
    poses, classes = torch.rand(batch, 33, 3), torch.randint(OUTPUTS, (batch,))
    targets = functional.one_hot(classes, OUTPUTS).float()

    def stepper(forward: Callable) -> Callable[[], float]:
        own = deepcopy(network).train()
        optimiser = torch.optim.Adam(own.parameters(), fused=True)

        def step() -> float:
            logits, features = forward(own, poses)
            loss = functional.binary_cross_entropy_with_logits(logits, targets)
            loss = loss + 0.01 * triplet_loss(features, classes, 0.2)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            return loss.item()

        return step

    ours, theirs = stepper(GmflNetwork.forward), stepper(literal.forward)
    np.testing.assert_allclose([ours(), ours()], [theirs(), theirs()], rtol=1e-3)
    race(f"Training step, {batch} poses", ours, theirs, target=2, turns=15)


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = GmflNetwork(GmflSettings(), OUTPUTS)
    with torch.no_grad():
        for _ in range(20):  # gives batch norm real statistics
            network(torch.rand(64, 33, 3))
    for frames in (100, 300, 1500):
        inference(network, frames)
    for batch in (64, 256):
        training_step(network, batch)


if __name__ == "__main__":
    main()
