"""Reads UCFRep's bounds in a process of its own, since a damaged file can crash SciPy's MATLAB parser."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path


def read_bounds(paths: Sequence[Path]) -> list[list[float]]:
    """Each file's `label.temporal_bound`. The list stops short at the first file that cannot be read."""
    request = json.dumps([str(path) for path in paths])
    done = subprocess.run(
        [sys.executable, "-P", __file__], input=request, capture_output=True, text=True, check=False
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


if __name__ == "__main__":
    from scipy.io import loadmat

    for name in json.load(sys.stdin):
        label = loadmat(name, appendmat=False, variable_names=["label"])["label"]
        print(json.dumps(label["temporal_bound"][0, 0].astype(float).ravel().tolist()), flush=True)
