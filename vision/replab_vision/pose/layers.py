"""The landmark network as a plain list of layers, which is easier to rework than OpenVINO's graph."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from replab_vision.pose.runtime import ops, ov

Kind = Literal["input", "convolution", "depthwise", "sum", "upsample", "pool"]
_KINDS: dict[str, Kind] = {
    "Convolution": "convolution",
    "GroupConvolution": "depthwise",
    "Add": "sum",
    "Interpolate": "upsample",
    "MaxPool": "pool",
}
RELU_TOP = 6.0


@dataclass
class Filter:
    weights: np.ndarray  # (outputs, inputs of each, rows, columns)
    bias: np.ndarray  # (outputs,)
    stride: int
    padding: tuple[int, int]  # before and after


@dataclass
class Layer:
    kind: Kind
    sources: list[int]  # places in the list
    size: int = 0  # the side of its output
    filter: Filter | None = None
    name: str = ""  # a filter's, in Google's file, such as conv2d_7
    clamped: bool = False  # to 0 … RELU_TOP


def read_layers(model: ov.Model) -> tuple[list[Layer], list[int]]:
    """The layers in order, and the places of those that give the model's outputs."""
    layers = [Layer("input", [])]
    places = {model.get_parameters()[0].get_name(): 0}
    for node in model.get_ordered_ops():
        names = [value.get_node().get_name() for value in node.input_values()]
        sources = [places[name] for name in names if name in places]
        if not sources:
            continue
        kind, source = node.get_type_name(), layers[sources[0]]
        # A bias, a clamp or a change of layout belongs to the layer before it.
        places[node.get_name()] = sources[0]
        if kind == "Add" and len(sources) == 1 and source.filter:
            source.filter.bias = _constant(node.input_value(1)).ravel()
        elif kind == "Clamp":
            source.clamped = True
        elif kind in _KINDS:
            places[node.get_name()] = len(layers)
            layer = Layer(_KINDS[kind], sources, size=node.output(0).shape[2])
            if "Convolution" in kind:
                layer.filter, layer.name = _filter(node), _name(node.input_value(1))
            layers.append(layer)
    return layers, [places[result.get_name()] for result in model.get_results()]


def _name(weights: ov.Output) -> str:
    """OpenVINO renames the operations, but their weights keep names such as model/conv2d_7/Conv2D."""
    for name in sorted(weights.get_names()):
        if found := re.search(r"([^/;]+)/(Conv2D|depthwise)(?!_conv)", name):
            return found[1]
    return _name(weights.get_node().input_value(0))


def _filter(node: ov.Node) -> Filter:
    weights = _constant(node.input_value(1))
    weights = weights.reshape(len(weights), *weights.shape[-3:])
    stride = node.get_attributes()["strides"][0]
    before = node.input_value(0).get_node()
    if before.get_type_name() == "Pad":
        # Its inputs 1 and 2 are what it adds before and after each axis. Axis 2 is the rows.
        padding = int(_constant(before.input_value(1))[2]), int(_constant(before.input_value(2))[2])
    else:  # TensorFlow's "same" padding
        reach = (node.output(0).shape[2] - 1) * stride + weights.shape[-1]
        total = max(reach - node.input(0).get_shape()[2], 0)
        padding = total // 2, total - total // 2
    return Filter(weights, np.zeros(len(weights), np.float32), stride, padding)


def _constant(value: ov.Output) -> np.ndarray:
    node = value.get_node()
    if node.get_type_name() == "Constant":
        return node.data
    result = ov.Tensor(value.element_type, value.shape)
    node.evaluate([result], [ov.Tensor(np.array(_constant(source))) for source in node.input_values()])
    return result.data.copy()


def floats(values: np.ndarray | float) -> ov.Node:
    return ops.constant(np.array(values, np.float32, order="C"))


def per_channel(values: np.ndarray) -> ov.Node:
    return floats(values.reshape(1, -1, 1, 1))


def convolve(layer: Layer, source: ov.Node, weights: ov.Node, bias: np.ndarray) -> ov.Node:
    assert layer.filter
    operation = ops.convolution
    if layer.kind == "depthwise":
        shape = np.array([len(bias), 1, *layer.filter.weights.shape[1:]])
        operation, weights = ops.group_convolution, ops.reshape(weights, shape, special_zero=False)
    before, after = layer.filter.padding
    strides, dilations = [layer.filter.stride] * 2, [1, 1]
    result = operation(source, weights, strides, [before] * 2, [after] * 2, dilations)
    return ops.add(result, per_channel(bias))


def compute(layer: Layer, sources: list[ov.Node]) -> ov.Node:
    """The layer in floating point, before its clamp."""
    if layer.filter:
        return convolve(layer, sources[0], floats(layer.filter.weights), layer.filter.bias)
    if layer.kind == "sum":
        return ops.add(*sources)
    if layer.kind == "pool":
        strides, dilations, padding, kernel = [2, 2], [1, 1], [0, 0], [2, 2]
        return ops.max_pool(sources[0], strides, dilations, padding, padding, kernel).output(0)
    return ops.interpolate(
        sources[0], np.array([layer.size] * 2), "linear_onnx", "sizes", axes=np.array([2, 3])
    )
