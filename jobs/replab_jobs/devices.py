"""Which device a worker computes on."""

import ctypes.util
import subprocess
import sys
from functools import cache

from replab_core.errors import UserError

DEVICES = ("auto", "cpu", "cuda")
_ASK_TORCH = "import torch; print(torch.cuda.get_device_name() if torch.cuda.is_available() else '')"


@cache
def cuda_name() -> str:
    """The GPU's name, or nothing. Asked in another process, so that this one holds no GPU memory."""
    if not ctypes.util.find_library("cuda"):
        return ""
    answer = subprocess.run([sys.executable, "-c", _ASK_TORCH], capture_output=True, text=True, check=False)
    return answer.stdout.strip()


def choose_device(wanted: str) -> str:
    if wanted == "cpu":
        return "cpu"
    if cuda_name():
        return "cuda"
    if wanted == "cuda":
        raise UserError("CUDA was asked for, but PyTorch finds no CUDA device here. Choose cpu or auto.")
    return "cpu"
