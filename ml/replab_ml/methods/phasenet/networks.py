"""The networks, written once in the operations that torch tensors and NumPy arrays share.

Training passes torch tensors and gets gradients. Counting passes NumPy arrays and never imports torch.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from types import ModuleType
from typing import Any

import numpy as np

Array = Any  # a NumPy array or a torch tensor
Parameters = Mapping[str, Array]

PATCH = 2  # frames in one step of the rhythm network's finest level
WIDTHS = (24, 32, 40, 48, 48, 48, 48)
CLASSIFIER = "judge"  # what model files call its tensors
STRIDE = PATCH * 2 ** (len(WIDTHS) - 1)
"""The rhythm network takes a multiple of this many frames."""
RATE_OFFSET = -4.0  # added to its log rates, so that an untrained network starts near the usual tempo


def _layer(rng: np.random.Generator, name: str, *shape: int, gain: float = 1.0) -> dict[str, np.ndarray]:
    weight = rng.standard_normal(shape, np.float32) * np.float32(gain / shape[-2] ** 0.5)
    return {f"{name}.weight": weight, f"{name}.bias": np.zeros((*shape[:-2], 1, shape[-1]), np.float32)}


def _linear(parameters: Parameters, name: str, x: Array) -> Array:
    return x @ parameters[f"{name}.weight"] + parameters[f"{name}.bias"]


def _relu(x: Array) -> Array:
    return x.clip(min=0) if isinstance(x, np.ndarray) else x.relu()  # torch's clip has a slow gradient


def new_ensemble(rng: np.random.Generator, members: int, sizes: Sequence[int]) -> dict[str, np.ndarray]:
    layers = (_layer(rng, str(depth), members, *pair) for depth, pair in enumerate(pairwise(sizes)))
    return {name: values for layer in layers for name, values in layer.items()}


def ensemble(parameters: Parameters, x: Array) -> Array:
    """Several perceptrons side by side: (rows, inputs) to (members, rows, outputs)."""
    x = _linear(parameters, "0", x)
    layers = len(parameters) // 2  # each has a weight and a bias
    for depth in range(1, layers):
        x = _linear(parameters, str(depth), _relu(x))
    return x


def new_rhythm(rng: np.random.Generator, inputs: int) -> dict[str, np.ndarray]:
    parameters = _layer(rng, "out", WIDTHS[0], PATCH * 3, gain=0.1)
    for level, (finer, width) in enumerate(pairwise((inputs, *WIDTHS))):
        parameters |= _layer(rng, f"down{level}", 2 * finer, width)
        parameters |= _layer(rng, f"encode{level}", 3 * width, width, gain=0.7)
        parameters |= _layer(rng, f"decode{level}", 3 * width, width, gain=0.7)
        if level:
            parameters |= _layer(rng, f"up{level}", width, 2 * finer, gain=0.5)
    return parameters


def rhythm(xp: ModuleType, parameters: Parameters, x: Array) -> Array:
    """A U-Net over time: (clips, frames, inputs) to (clips, frames, 3). `xp` is numpy or torch.

    The outputs are the clean phase's logit, and the log rates at which that phase rises and falls.
    """

    def convolve(name: str, x: Array) -> Array:
        edge = xp.zeros_like(x[:, :1])
        before, after = xp.concatenate([edge, x[:, :-1]], 1), xp.concatenate([x[:, 1:], edge], 1)
        return x + _relu(_linear(parameters, name, xp.concatenate([before, x, after], 2)))

    clips, frames, _ = x.shape
    skips = []
    # A reshape halves time on the way down by joining neighbouring steps, and doubles it on the way up.
    for level in range(len(WIDTHS)):
        x = _linear(parameters, f"down{level}", x.reshape(clips, -1, 2 * x.shape[2]))
        x = convolve(f"encode{level}", x)
        skips.append(x)
    for level in reversed(range(1, len(WIDTHS))):
        x = _linear(parameters, f"up{level}", convolve(f"decode{level}", x))
        x = skips[level - 1] + x.reshape(skips[level - 1].shape)
    return _linear(parameters, "out", convolve("decode0", x)).reshape(clips, frames, -1)


def part(parameters: Parameters, name: str) -> dict[str, Array]:
    """One network's parameters, out of several whose names start with `NAME/`."""
    return {key.partition("/")[2]: value for key, value in parameters.items() if key.startswith(f"{name}/")}
