"""Calibrate the int8 engine on videos of people: `python -m replab_vision.pose.calibrate VIDEO…`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file

from replab_vision.pose import int8, networks, region, weights
from replab_vision.pose.decoding import LANDMARKER_PIXELS
from replab_vision.pose.finder import Finder
from replab_vision.pose.layers import RELU_TOP, Layer
from replab_vision.pose.runtime import ov
from replab_vision.video.reader import read_frames

_EVERY, _LAST = 20, 160  # frames
_VALUES_PER_CROP = 30_000  # of each layer's input
_CLIPPED = 1e-4  # the share of a channel's values on each side that its range is set from
_MARGIN = 0.12
_DAMPING = 0.01
_SWEEPS = 4


def crops_of(videos: Iterable[Path]) -> Iterator[np.ndarray]:
    """What the landmark network is shown, each crop followed by the same as worse footage would show it."""
    finder, random = Finder("f32"), np.random.default_rng(0)
    for video in videos:
        for frame in islice(read_frames(video), 0, _LAST, _EVERY):
            for face in finder.detect(frame, region.views(frame.geometry)[0])[:1]:
                crop = region.around(finder.locate(frame, face.alignment).alignment, LANDMARKER_PIXELS)
                rgb = region.cut_out(frame, crop, LANDMARKER_PIXELS, cv2.BORDER_REPLICATE)
                yield rgb
                yield _degraded(rgb, random)


def _degraded(rgb: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Mirrored, softer, and in other colours and light."""
    soft = cv2.GaussianBlur(rgb[:, ::-1], (0, 0), random.uniform(0.3, 2.5))
    tint = random.uniform(0.4, 1) * random.uniform(0.7, 1, 3)
    return ((soft / 255) ** random.uniform(0.5, 2) * tint * 255).astype(np.uint8)


def calibrate(crops: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """For each integer layer, its input's (3, channels) low, high and mean, and a bit for each weight."""
    layers, _ = int8.simplified(networks.read_network(weights.LANDMARKER))
    integer = int8.integer_layers(layers)
    calibration: dict[str, np.ndarray] = {}
    for layer, inputs in zip(integer, _sample_inputs(layers, integer, crops), strict=True):
        calibration |= _calibrate_layer(layer, inputs, layers[layer.sources[0]].clamped)
    return calibration


def _sample_inputs(layers: list[Layer], wanted: list[Layer], crops: Iterable[np.ndarray]) -> list[np.ndarray]:
    """For each wanted layer, (samples, channels) of what it is given in floating point."""
    model = int8.build(layers, [layer.sources[0] for layer in wanted], {})
    network = ov.Core().compile_model(model, "CPU", networks.settings("f32"))
    random = np.random.default_rng(0)
    samples: list[list[np.ndarray]] = [[] for _ in wanted]
    for crop in crops:
        for kept, values in zip(samples, network(crop[None]).to_tuple(), strict=True):
            pixels = values.reshape(-1, values.shape[-1])
            kept.append(pixels[random.permutation(len(pixels))[: _VALUES_PER_CROP // pixels.shape[1]]])
    return [np.concatenate(kept) for kept in samples]


def _calibrate_layer(layer: Layer, inputs: np.ndarray, is_clamped: bool) -> dict[str, np.ndarray]:
    if is_clamped:
        low, high = np.zeros(inputs.shape[1]), np.full(inputs.shape[1], RELU_TOP)
    else:
        # A range that holds the rarest values too leaves few steps for all the rest.
        low, high = np.quantile(inputs, [_CLIPPED, 1 - _CLIPPED], axis=0)
        margin = (high - low) * _MARGIN + 1e-2
        low, high = low - margin, high + margin
    ranges = np.array([low, high, inputs.mean(axis=0)], np.float16)
    low, high, _ = ranges.astype(np.float64)
    exact, _ = int8.weights_in_steps(layer, low, high)
    rows = exact.reshape(len(exact), -1)
    if layer.kind == "depthwise":
        # Neighbouring pixels are alike, so such a filter is rounded in a way that keeps its sum.
        rounded = np.diff(rows.cumsum(axis=1).round(), prepend=0)
    else:
        rounded = round_together(rows, np.cov((inputs / (high - low)).astype(np.float32), rowvar=False))
    rounds_up = np.packbits(rounded > np.floor(rows))
    return {f"{layer.name}.input": ranges, f"{layer.name}.rounds_up": rounds_up}


def round_together(exact: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """(outputs, inputs) weights, each rounded up or down so that the errors of related inputs cancel.

    An output's squared error is eᵀ C e, for its weights' errors e and the inputs' covariance C. Each weight
    in turn takes the rounding that makes that least.
    """
    covariance = covariance + _DAMPING * covariance.diagonal().mean() * np.eye(len(covariance))
    down = np.floor(exact)
    errors = np.zeros_like(exact)  # on the first sweep, a weight answers only to those rounded before it
    for _ in range(_SWEEPS):
        for column in np.argsort(-covariance.diagonal()):
            best_error = errors[:, column] - errors @ covariance[column] / covariance[column, column]
            rounded = np.round(exact[:, column] + best_error).clip(down[:, column], down[:, column] + 1)
            errors[:, column] = rounded - exact[:, column]
    return np.round(exact + errors)


if __name__ == "__main__":
    save_file(calibrate(crops_of(map(Path, sys.argv[1:]))), int8.CALIBRATION)
