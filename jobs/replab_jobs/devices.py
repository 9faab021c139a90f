"""Which device a worker computes on."""

import json
import logging
import subprocess
import sys
from dataclasses import dataclass
from functools import cache

from replab_core.errors import UserError

logger = logging.getLogger(__name__)
DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class Gpu:
    """Both are empty on a machine that has none."""

    name: str = ""
    problem: str = ""


@cache
def find_gpu() -> Gpu:
    """Tried in another process, so that this one holds no GPU memory."""
    command = [sys.executable, "-P", "-m", "replab_jobs.gpu_probe"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode:
        last_line = answer.stderr.strip().rpartition("\n")[2]
        return Gpu(problem=f"PyTorch crashed when it tried the GPU. {last_line}")
    return Gpu(**json.loads(answer.stdout.splitlines()[-1]))


def cuda_name() -> str:
    return find_gpu().name


def choose_device(wanted: str) -> str:
    if wanted == "cpu":
        return "cpu"
    gpu = find_gpu()
    if gpu.name:
        return "cuda"
    if wanted == "cuda":
        cause = gpu.problem or "PyTorch finds no CUDA device here."
        raise UserError(f"CUDA was asked for, but cannot be used. {cause} Choose cpu or auto.")
    if gpu.problem:
        logger.warning("The GPU cannot be used, so the CPU is. %s", gpu.problem)
    return "cpu"
