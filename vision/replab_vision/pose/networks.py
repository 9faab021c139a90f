"""BlazePose's networks, compiled for this CPU by OpenVINO and kept in the user's cache."""

import hashlib
import io
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from safetensors.numpy import load_file

from replab_core.errors import UserError
from replab_vision.pose import int8, layers, weights
from replab_vision.pose.runtime import ov

# Leaving out the segmentation mask and the world coordinates leaves out the layers that make them.
_OUTPUTS = {
    weights.DETECTOR: ("Identity", "Identity_1"),
    weights.LANDMARKER: ("Identity", "Identity_1", "Identity_3"),
}
_INSTRUCTION_LIMIT = "ONEDNN_MAX_CPU_ISA"
_core = ov.Core()


def capabilities() -> list[str]:
    return _core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def has_bf16() -> bool:
    # BF16 is also listed for AVX2 CPUs that can only convert it, and under a limit that rules it out.
    # WINOGRAD stands for AVX-512.
    return {"BF16", "WINOGRAD"} <= set(capabilities()) and _INSTRUCTION_LIMIT not in os.environ


def choose_precision(asked: str) -> str:
    if floating_type(asked) == "bf16" and not has_bf16():
        raise UserError("This CPU has no bf16. Choose the engine openvino, which runs on any.")
    if asked:
        return asked
    # Never bf16 unasked: only some CPUs have it, and it moves the joints more than int8 does.
    return "int8" if _core.get_property("CPU", "DEVICE_ARCHITECTURE") == "intel64" else "f32"


def floating_type(precision: str) -> str:
    """What a precision computes in wherever it does not use integers."""
    return "bf16" if "bf16" in precision else "f32"


def settings(precision: str, threads: int = 1) -> dict[str, object]:
    # The precision is always stated: left alone, OpenVINO silently picks a lower one where it can.
    return {
        "INFERENCE_PRECISION_HINT": floating_type(precision),
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
    }


def load_network(name: str, precision: str, threads: int = 1) -> ov.CompiledModel:
    """It takes (1, side, side, 3) RGB from 0 to 255, as float32: bytes cost OpenVINO two more copies."""
    kept = weights.cache_folder() / f"{Path(name).stem}-{precision}-{_recipe()}.blob"
    with suppress(OSError, RuntimeError):
        return _core.import_model(io.BytesIO(kept.read_bytes()), "CPU", settings(precision, threads))
    model = read_network(name)
    if name == weights.DETECTOR:
        model = _on_pixels(model)
    else:
        calibration = load_file(int8.CALIBRATION) if "int8" in precision else {}
        model = int8.build(*int8.simplified(model), calibration)
    network = _core.compile_model(model, "CPU", settings(precision, threads))
    with suppress(OSError):  # a read-only cache costs only time
        _keep(network, kept)
    return network


def read_network(name: str) -> ov.Model:
    whole = _core.read_model(weights.network_file(name))
    return ov.Model([whole.output(output).node for output in _OUTPUTS[name]], whole.get_parameters())


def _on_pixels(model: ov.Model) -> ov.Model:
    """For a model whose input runs from -1 to 1."""
    steps = ov.preprocess.PrePostProcessor(model)
    steps.input().preprocess().mean(255 / 2).scale(255 / 2)
    return steps.build()


def _recipe() -> str:
    """A hash of everything that a compiled network depends on."""
    machine = ov.get_version(), _core.get_property("CPU", "FULL_DEVICE_NAME"), capabilities()
    digest = hashlib.sha256(repr((machine, os.environ.get(_INSTRUCTION_LIMIT), weights.SHA256)).encode())
    for source in (__file__, int8.__file__, layers.__file__, int8.CALIBRATION):
        digest.update(Path(source).read_bytes())
    return digest.hexdigest()[:16]


def _keep(network: ov.CompiledModel, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        with draft.open("wb") as file:
            file.write(network.export_model().getvalue())
            file.flush()
            os.fsync(file.fileno())  # OpenVINO trusts what it imports
        draft.replace(path)
