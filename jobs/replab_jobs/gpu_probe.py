"""Prints as JSON the `name` of a GPU that works, or the `problem` with one that does not."""

import ctypes
import json
import warnings


def probe() -> dict[str, str]:
    try:
        ctypes.CDLL("libcuda.so.1")  # found as torch would find it, without the seconds that torch takes
    except OSError:
        return {}
    import torch

    if torch.version.cuda is None:
        return {
            "problem": f"This machine has NVIDIA's driver, but PyTorch {torch.__version__} is a CPU build."
        }
    # torch only warns of a driver that is too old, and of a card that it has no kernels for.
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            if torch.cuda.is_available():
                torch.ones(2, device="cuda").sum().item()
                return {"name": torch.cuda.get_device_name()}
            failures = []
        except RuntimeError as error:
            failures = [str(error).partition("\n")[0]]
    causes = [*failures, *(str(each.message) for each in warned)]
    return {"problem": " ".join(" ".join(causes).split())}


if __name__ == "__main__":
    print(json.dumps(probe()))
