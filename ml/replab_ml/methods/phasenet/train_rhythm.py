"""Trains the rhythm network: from signals to the clean phase and the rate of repetitions."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from replab_ml.methods.base import Context
from replab_ml.methods.phasenet.networks import RATE_OFFSET, Array, new_rhythm, rhythm
from replab_ml.methods.phasenet.signals import CHANNELS, IN_CLIP, SIGNED, Signals
from replab_ml.methods.phasenet.simulation import simulate
from replab_ml.methods.phasenet.stages import EPOCHS, Tensors, Trainable
from replab_ml.methods.training import Training, build, device_of, fit

Rng = np.random.Generator
Source = Callable[[Rng, int], tuple[Signals, np.ndarray]]
"""Gives a clip of at most so many frames: its signals and its true phase, NaN outside a set."""

_BATCH_FRAMES = 8192
_LENGTHS, _LENGTH_SHARES = (256, 512, 1024), (0.2, 0.3, 0.5)
_USES = 5  # of each drawn clip, flipped in time and phase: drawing one costs more than learning from it


class _Clips(NamedTuple):
    """Padded with zeros to one length. All but the channels are (clips, frames)."""

    channels: Array  # (clips, frames, CHANNELS)
    phase: Array  # the true one less 0.5, so that inverting it changes only its sign
    weight: Array  # of the phase's loss
    change: Array  # of the phase, into each frame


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

    def batches(rng: Rng) -> Iterator[_Clips]:
        lengths = rng.choice(_LENGTHS, per_epoch, p=_LENGTH_SHARES).tolist()
        pools = {}
        for length in _LENGTHS:
            fresh_batches = ceil(lengths.count(length) / _USES)
            pools[length] = _draw(rng, sources, length, count=fresh_batches * _BATCH_FRAMES // length)
        for length in lengths:
            pool = pools[length]
            picks = rng.choice(len(pool.channels), _BATCH_FRAMES // length, replace=False)
            yield _flipped(_Clips(*(array[picks] for array in pool)))

    def losses(batch: _Clips) -> dict[str, Tensor]:
        return _losses(network, _Clips(*(torch.from_numpy(array).to(device_of(network)) for array in batch)))

    training = Training(EPOCHS, rate, per_epoch, batches, losses, weight_decay=0.05, max_gradient_norm=1.0)
    fit(network, training, context)
    return network.arrays()


def _draw(rng: Rng, sources: Sequence[Source], length: int, count: int) -> _Clips:
    """From each source in turn. Each clip lies somewhere in its `length` frames."""
    channels = np.zeros((count, length, CHANNELS), np.float32)
    phase, weight, change = np.zeros((3, count, length), np.float32)
    least_share = 0.35 if length == min(_LENGTHS) else 0.7
    for index in range(count):
        source = sources[index % len(sources)]
        signals, truth = source(rng, int(length * rng.uniform(least_share, 1)))
        start = rng.integers(length - len(truth) + 1)
        frames = slice(start, start + len(truth))
        channels[index, frames] = signals.channels()
        known = np.flatnonzero(np.isfinite(truth))
        if len(known):  # between sets the clean phase holds still
            phase[index, frames] = np.interp(np.arange(len(truth)), known, truth[known]) - 0.5
        weight[index, frames] = np.where(np.isfinite(truth), 1, 0.2)
        steps = np.nan_to_num(np.diff(truth, prepend=truth[:1]))
        change[index, frames] = steps * (np.abs(steps) < 0.7)  # a cut between two sets is no movement
    return _Clips(channels, phase, weight, change)


def _flipped(batch: _Clips) -> _Clips:
    """In place. The first half has its phase inverted, and every second clip plays backwards."""
    inverted, backwards = slice(len(batch.channels) // 2), slice(None, None, 2)
    batch.channels[inverted, :, :SIGNED] *= -1
    batch.phase[inverted] *= -1
    batch.change[inverted] *= -1
    for array in batch:
        array[backwards] = array[backwards, ::-1]
    batch.change[backwards] *= -1
    return batch


def _losses(network: Trainable, batch: _Clips) -> dict[str, Tensor]:
    outputs = rhythm(torch, network.named(), batch.channels).float()
    phase_logits = outputs[..., 0]
    phase = functional.binary_cross_entropy_with_logits(phase_logits, batch.phase + 0.5, batch.weight)
    true_rates = torch.stack([batch.change.relu(), (-batch.change).relu()], dim=-1)  # of rise and of fall
    log_rates = (outputs[..., 1:] + RATE_OFFSET).clamp(max=1)
    rates = log_rates.exp() * batch.channels[..., IN_CLIP, None]
    # Poisson's loss is least at the expected rate, so repetitions hidden in a gap still add up.
    timing = (rates - true_rates * (log_rates + 1) + torch.xlogy(true_rates, true_rates)).mean()
    true_counts = true_rates.sum(dim=(1, 2)) / 2
    count = ((rates.sum(dim=(1, 2)) / 2 - true_counts).abs() / (true_counts + 2)).mean()
    return {"loss": phase + 60 * timing + count, "count_error": count}
