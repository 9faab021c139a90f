"""BlazePose's networks, compiled by OpenVINO."""

import os

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # read when OpenVINO is imported

import openvino as ov
from openvino.preprocess import PrePostProcessor

from datasets.pose import weights

_OUTPUTS = {
    weights.DETECTOR: ("Identity", "Identity_1"),
    weights.LANDMARKER: ("Identity", "Identity_1", "Identity_3"),
}


def best_precision() -> str:
    return "bf16" if "BF16" in ov.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"


def compile_network(name: str, precision: str) -> ov.CompiledModel:
    core = ov.Core()
    whole = core.read_model(weights.network_file(name))
    model = ov.Model([whole.output(output).node for output in _OUTPUTS[name]], whole.get_parameters())
    steps = PrePostProcessor(model)
    steps.input().tensor().set_element_type(ov.Type.u8)
    scaling = steps.input().preprocess().convert_element_type(ov.Type.f32)
    scaling.mean(127.5).scale(127.5) if name == weights.DETECTOR else scaling.scale(255.0)
    settings = {
        "INFERENCE_PRECISION_HINT": precision,
        "INFERENCE_NUM_THREADS": 1,
        "ENABLE_CPU_PINNING": False,
    }
    return core.compile_model(steps.build(), "CPU", settings)
