"""The landmark network, rebuilt for every precision. Given a calibration, its costly layers are in int8.

The integers are made here from Google's weights and from `calibration.safetensors`, which holds only the
lowest, highest and mean value of each channel. See `calibrate.py`.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from replab_vision.pose.decoding import LANDMARKER_PIXELS
from replab_vision.pose.layers import RELU_TOP, Layer, compute, convolve, floats, per_channel, read_layers
from replab_vision.pose.runtime import ops, ov

CALIBRATION = Path(__file__).with_name("calibration.safetensors")
_TOP = 255
# These lose the most in 8 bits for the least time: the first two, which amplify faint channels hundreds of
# times, the three where the network forks, and the two that end in the heatmaps.
_DELICATE = (1, 2, 56, 57, 72, 69, 71)
_SMALLEST_INTEGER_SIZE = 8  # smaller layers cost little, and they set the coordinates
_RANGE_MARGIN = 0.15
_BOTTLENECK = 3


def simplified(model: ov.Model) -> tuple[list[Layer], list[int]]:
    """The same function in fewer steps: on pixels from 0 to 255, and with two linear layers as one."""
    layers, outputs = read_layers(model)
    first, narrow, wide = layers[1].filter, layers[_BOTTLENECK].filter, layers[_BOTTLENECK + 1].filter
    assert first and narrow and wide
    first.weights = first.weights / _TOP
    widen = wide.weights[:, :, 0, 0]
    wide.weights, wide.bias = np.tensordot(widen, narrow.weights, 1), wide.bias + widen @ narrow.bias
    layers[_BOTTLENECK + 1].sources = layers[_BOTTLENECK].sources
    return layers, outputs


def integer_layers(layers: list[Layer]) -> list[int]:
    # Padding adds zeros, so a depthwise layer needs an input whose lowest integer means zero.
    return [
        place
        for place, layer in enumerate(layers)
        if layer.filter
        and place not in _DELICATE
        and layer.size >= _SMALLEST_INTEGER_SIZE
        and (layer.kind == "convolution" or layers[layer.sources[0]].clamped)
    ]


def build(layers: list[Layer], outputs: list[int], calibration: Mapping[str, np.ndarray]) -> ov.Model:
    """Channels come last, in and out. A layer whose source has no `calibration` stays in floating point."""
    picture = ops.parameter([1, LANDMARKER_PIXELS, LANDMARKER_PIXELS, 3], np.float32)
    values = [ops.transpose(picture, np.array([0, 3, 1, 2]))]
    integer = integer_layers(layers)
    for place, layer in enumerate(layers[1:], start=1):
        source = layer.sources[0]
        if place in integer and str(source) in calibration:
            seen = calibration[str(source)].astype(np.float64)
            value = _in_integers(layer, values[source], seen, layers[source].clamped)
        else:
            value = compute(layer, [values[index] for index in layer.sources])
        values.append(ops.clamp(value, 0, RELU_TOP) if layer.clamped else value)
    return ov.Model([ops.transpose(values[place], np.array([0, 2, 3, 1])) for place in outputs], [picture])


def _in_integers(layer: Layer, source: ov.Node, seen: np.ndarray, clamped: bool) -> ov.Node:
    assert layer.filter
    low, high, mean = seen
    if clamped:
        low, high = np.zeros_like(low), np.full_like(high, RELU_TOP)
        bounds = floats(0), floats(RELU_TOP)
    else:
        margin = (high - low) * _RANGE_MARGIN + 1e-3
        low, high = low - margin, high + margin
        bounds = per_channel(low), per_channel(high)
    integers = ops.fake_quantize(source, *bounds, floats(0), floats(_TOP), _TOP + 1)

    # Each channel's step goes into the weights, and its offset into the bias.
    along_inputs = (-1, 1, 1, 1) if layer.kind == "depthwise" else (1, -1, 1, 1)
    low, step, mean = (values.reshape(along_inputs) for values in (low, (high - low) / _TOP, mean))
    rounded, scale = round_weights(layer.filter.weights * step, layer.kind == "depthwise")
    # The bias also takes up what rounding does to the mean output.
    drift = layer.filter.weights * mean - rounded * scale * (mean - low) / step
    weights = ops.multiply(ops.convert(ops.constant(rounded), np.float32), floats(scale))
    return convolve(layer, integers, weights, layer.filter.bias + drift.sum(axis=(1, 2, 3)))


def round_weights(weights: np.ndarray, depthwise: bool) -> tuple[np.ndarray, np.ndarray]:
    """int8 weights, and each output's scale."""
    rows = weights.reshape(len(weights), -1)
    largest = np.abs(rows).max(axis=1, keepdims=True)
    if not depthwise:
        # AVX2 adds neighbouring products in 16 bits, and silently caps a sum past 255 × 128.
        largest = np.maximum(largest, np.abs(rows[:, ::2] + rows[:, 1::2]).max(axis=1, keepdims=True))
    scale = np.maximum(largest / 126, 1e-12)
    # Neighbouring pixels are alike, so a depthwise filter is rounded in a way that keeps its sum.
    rounded = (
        np.diff((rows / scale).cumsum(axis=1).round(), prepend=0) if depthwise else (rows / scale).round()
    )
    return rounded.astype(np.int8).reshape(weights.shape), scale.reshape(-1, 1, 1, 1)
