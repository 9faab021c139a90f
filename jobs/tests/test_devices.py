"""Finding a GPU, with stand-ins for NVIDIA's driver and for what torch says of it."""

import os
from pathlib import Path

import pytest

from replab_core.errors import UserError
from replab_jobs.devices import choose_device, cuda_name, find_gpu

TORCH = """
import warnings
from types import SimpleNamespace as Names
__version__, version = "2.13.0", Names(cuda="13.0")
ones = lambda *size, device: Names(sum=lambda: Names(item=lambda: 2))
cuda = Names(is_available=lambda: True, get_device_name=lambda: "NVIDIA H100")
"""
FAULTS = {
    "is a CPU build": "version.cuda = None",
    "driver on your system is too old": """
cuda.is_available = lambda: warnings.warn("CUDA initialization: The NVIDIA driver on your system is too old")
""",
    "no kernel image": """
def ones(*size, device):
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
""",
    "crashed.*libcudnn": "raise ImportError('libcudnn.so.9: cannot open shared object file')",
}


@pytest.fixture
def with_torch(tmp_path, monkeypatch):
    """The driver is only on LD_LIBRARY_PATH. The maths library stands in for it."""
    if not (loaded := Path("/proc/self/maps")).exists():
        pytest.skip("needs Linux")
    (tmp_path / "libcuda.so.1").symlink_to(
        next(word for word in loaded.read_text().split() if "/libm." in word)
    )
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    find_gpu.cache_clear()
    yield (tmp_path / "torch.py").write_text
    find_gpu.cache_clear()


def test_a_gpu_that_works_is_chosen(with_torch):
    with_torch(TORCH)
    assert (choose_device("auto"), cuda_name(), choose_device("cpu")) == ("cuda", "NVIDIA H100", "cpu")


@pytest.mark.parametrize("cause", FAULTS)
def test_a_gpu_that_cannot_compute_is_passed_over_with_the_cause(with_torch, cause):
    with_torch(TORCH + FAULTS[cause])
    assert choose_device("auto") == "cpu"
    with pytest.raises(UserError, match=cause):
        choose_device("cuda")
