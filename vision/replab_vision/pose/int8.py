"""The landmark network, rebuilt for every precision. Given a calibration, its costly layers are in int8.

The integers are made here from Google's weights and from `calibration.safetensors`. For each such layer, that
holds the range and mean of each input channel, and which way to round each weight. See `calibrate.py`.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from replab_vision.pose.decoding import LANDMARKER_PIXELS
from replab_vision.pose.layers import RELU_TOP, Layer, compute, convolve, floats, per_channel, read_layers
from replab_vision.pose.runtime import ops, ov

CALIBRATION = Path(__file__).with_name("calibration.safetensors")
_TOP = 255
_CHANNELS_FIRST, _CHANNELS_LAST = np.array([0, 3, 1, 2]), np.array([0, 2, 3, 1])
_LARGEST_WEIGHT = 125.9  # so that a pair stays within 128 however both are rounded
# These lose the most in 8 bits for the least time.
_DELICATE = (
    *("conv2d", "depthwise_conv2d"),  # the first two, which amplify faint channels hundreds of times
    *("depthwise_conv2d_15", "depthwise_conv2d_16", "depthwise_conv2d_20"),  # where the network forks
    "conv2d_35",  # the last large one before the coordinates
    *("conv2d_34", "output_heatmap"),  # the two that end in the heatmaps
)
_SMALLEST_INTEGER_SIZE = 8  # smaller layers cost little, and they set the coordinates
_NARROW, _WIDE = "conv2d_1", "conv2d_2"  # with nothing between them


def simplified(model: ov.Model) -> tuple[list[Layer], list[int]]:
    """The same function in fewer steps: on pixels from 0 to 255, and with two linear layers as one."""
    layers, outputs = read_layers(model)
    named = {layer.name: layer for layer in layers}
    first, narrow, wide = named["conv2d"].filter, named[_NARROW].filter, named[_WIDE].filter
    assert first and narrow and wide
    first.weights = first.weights / _TOP
    widen = wide.weights[:, :, 0, 0].astype(np.float64)
    wide.weights, wide.bias = np.tensordot(widen, narrow.weights, 1), wide.bias + widen @ narrow.bias
    named[_WIDE].sources = named[_NARROW].sources
    return layers, outputs


def integer_layers(layers: list[Layer]) -> list[Layer]:
    # Padding adds zeros, so a depthwise layer needs an input whose lowest integer means zero.
    return [
        layer
        for layer in layers
        if layer.filter
        and layer.name not in (*_DELICATE, _NARROW)
        and layer.size >= _SMALLEST_INTEGER_SIZE
        and (layer.kind == "convolution" or layers[layer.sources[0]].clamped)
    ]


def build(layers: list[Layer], outputs: list[int], calibration: Mapping[str, np.ndarray]) -> ov.Model:
    """Channels come last, in and out. A layer that has no `calibration` stays in floating point."""
    picture = ops.parameter([1, LANDMARKER_PIXELS, LANDMARKER_PIXELS, 3], np.float32)
    values = [ops.transpose(picture, _CHANNELS_FIRST)]
    for layer in layers[1:]:
        sources = [values[index] for index in layer.sources]
        if f"{layer.name}.input" in calibration:
            value = _in_integers(layer, sources[0], calibration)
        else:
            value = compute(layer, sources)
        values.append(ops.clamp(value, 0, RELU_TOP) if layer.clamped else value)
    return ov.Model([ops.transpose(values[place], _CHANNELS_LAST) for place in outputs], [picture])


def _in_integers(layer: Layer, source: ov.Node, calibration: Mapping[str, np.ndarray]) -> ov.Node:
    assert layer.filter
    low, high, mean = calibration[f"{layer.name}.input"].astype(np.float64)
    if np.ptp(low) == 0 and np.ptp(high) == 0:  # one range for all channels is quicker
        bounds = floats(low[0]), floats(high[0])
    else:
        bounds = per_channel(low), per_channel(high)
    integers = ops.fake_quantize(source, *bounds, floats(0), floats(_TOP), _TOP + 1)

    exact, scale = weights_in_steps(layer, low, high)
    rounds_up = np.unpackbits(calibration[f"{layer.name}.rounds_up"], count=exact.size)
    rounded = (np.floor(exact) + rounds_up.reshape(exact.shape)).astype(np.int8)
    # The bias takes up each channel's offset, and what rounding does to the mean output.
    low, high, mean = (_along_inputs(layer, values) for values in (low, high, mean))
    mean_integer = (mean - low) / (high - low) * _TOP
    drift = layer.filter.weights * mean - rounded * scale * mean_integer
    weights = ops.multiply(ops.convert(ops.constant(rounded), np.float32), floats(scale))
    return convolve(layer, integers, weights, layer.filter.bias + drift.sum(axis=(1, 2, 3)))


def weights_in_steps(layer: Layer, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights on integer inputs, in int8's range but not yet rounded, and each output's scale."""
    assert layer.filter
    weights = layer.filter.weights * _along_inputs(layer, (high - low) / _TOP)
    rows = weights.reshape(len(weights), -1)
    largest = np.abs(rows).max(axis=1)
    if layer.kind == "convolution":
        # AVX2 adds neighbouring products in 16 bits, and silently caps a sum past 255 × 128.
        largest = np.maximum(largest, np.abs(rows[:, ::2] + rows[:, 1::2]).max(axis=1))
    scale = np.maximum(largest / _LARGEST_WEIGHT, 1e-12).reshape(-1, 1, 1, 1)
    return weights / scale, scale


def _along_inputs(layer: Layer, values: np.ndarray) -> np.ndarray:
    return values.reshape((-1, 1, 1, 1) if layer.kind == "depthwise" else (1, -1, 1, 1))
