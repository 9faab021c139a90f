"""Trains the rhythm network: from signals to the clean phase and the rate of repetitions."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from replab_ml.methods.base import Context
from replab_ml.methods.phasenet.networks import RATE_OFFSET, new_rhythm, rhythm
from replab_ml.methods.phasenet.signals import CHANNELS, SIGNED, Signals
from replab_ml.methods.phasenet.simulation import simulate
from replab_ml.methods.phasenet.stages import EPOCHS, Tensors, Trainable
from replab_ml.methods.training import Training, build, device_of, fit

Rng = np.random.Generator
Source = Callable[[Rng, int], tuple[Signals, np.ndarray]]
"""Gives a clip of at most so many frames: its signals and its true phase, NaN outside a set."""

_BATCH_FRAMES = 8192
_LENGTHS, _LENGTH_SHARES = (256, 512, 1024), (0.2, 0.3, 0.5)
_USES = 5  # of each drawn clip, flipped in time and phase: drawing one costs more than learning from it
_PHASE, _WEIGHT, _CHANGE = range(CHANNELS, CHANNELS + 3)


def learn_rhythm(steps: int, context: Context) -> Tensors:
    """From simulated clips alone, so it depends on no dataset."""
    start = new_rhythm(np.random.default_rng(context.seed), CHANNELS)
    return _fit(start, [simulate], steps, 4e-3, context)


def tune_rhythm(start: Tensors, real: Source, steps: int, context: Context) -> Tensors:
    # A checkpoint gives its tensors in any order, which would show in the gradient norm's last bits.
    start = dict(sorted(start.items()))
    return _fit(start, [simulate, real], steps, 1e-3, context)


def _fit(start: Tensors, sources: Sequence[Source], steps: int, rate: float, context: Context) -> Tensors:
    network = build(lambda: Trainable(start), context)
    per_epoch = ceil(steps / EPOCHS)

    def batches(rng: Rng) -> Iterator[np.ndarray]:
        lengths = rng.choice(_LENGTHS, per_epoch, p=_LENGTH_SHARES).tolist()
        pools = {
            length: _draw(rng, sources, length, ceil(lengths.count(length) / _USES) * _BATCH_FRAMES // length)
            for length in _LENGTHS
        }
        for length in lengths:
            yield _flipped(pools[length][rng.choice(len(pools[length]), _BATCH_FRAMES // length, False)])

    def losses(batch: np.ndarray) -> dict[str, Tensor]:
        return _losses(network, torch.from_numpy(batch).to(device_of(network)))

    training = Training(EPOCHS, rate, per_epoch, batches, losses, weight_decay=0.05, max_gradient_norm=1.0)
    fit(network, training, context)
    return network.arrays()


def _draw(rng: Rng, sources: Sequence[Source], length: int, count: int) -> np.ndarray:
    """(count, length, CHANNELS + 3): padded clips, each frame with its channels and its targets."""
    clips = np.zeros((count, length, CHANNELS + 3), np.float32)
    for index, clip in enumerate(clips):
        frames = int(length * rng.uniform(0.35 if length == _LENGTHS[0] else 0.7, 1))
        signals, truth = sources[index % len(sources)](rng, frames)
        rows = clip[rng.integers(length - len(truth) + 1) :][: len(truth)]
        rows[:, :CHANNELS] = signals.channels()
        known = np.flatnonzero(np.isfinite(truth))
        if len(known):  # between sets the clean phase holds still
            rows[:, _PHASE] = np.interp(np.arange(len(truth)), known, truth[known]) - 0.5
        rows[:, _WEIGHT] = np.where(np.isfinite(truth), 1, 0.2)
        change = np.nan_to_num(np.diff(truth))
        rows[1:, _CHANGE] = change * (np.abs(change) < 0.7)  # a cut between two sets is no movement
    return clips


def _flipped(batch: np.ndarray) -> np.ndarray:
    """In place. The first half has its phase inverted, and every second clip plays backwards."""
    inverted, backwards = batch[: len(batch) // 2], batch[::2]
    inverted[..., [*range(SIGNED), _PHASE, _CHANGE]] *= -1
    backwards[:] = backwards[:, ::-1]
    backwards[..., _CHANGE] *= -1
    return batch


def _losses(network: Trainable, batch: Tensor) -> dict[str, Tensor]:
    outputs = rhythm(torch, network.named(), batch[..., :CHANNELS]).float()
    phase = functional.binary_cross_entropy_with_logits(
        outputs[..., 0], batch[..., _PHASE] + 0.5, batch[..., _WEIGHT]
    )
    change = batch[..., _CHANGE]
    true_rates = torch.stack([change.relu(), (-change).relu()], dim=-1)
    log_rates = (outputs[..., 1:] + RATE_OFFSET).clamp(max=1)
    rates = log_rates.exp() * batch[..., CHANNELS - 1, None]
    # Poisson's loss is least at the expected rate, so repetitions hidden in a gap still add up.
    timing = (rates - true_rates * (log_rates + 1) + torch.xlogy(true_rates, true_rates)).mean()
    true_counts = true_rates.sum(dim=(1, 2)) / 2
    count = ((rates.sum(dim=(1, 2)) / 2 - true_counts).abs() / (true_counts + 2)).mean()
    return {"loss": phase + 60 * timing + count, "count_error": count}
