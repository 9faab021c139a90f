"""MediaPipe needs an old numpy and brings a second OpenCV, so it gets an environment of its own, once."""

import subprocess
import sys
from importlib.metadata import version

from filelock import FileLock

from replab_vision.pose.weights import MEDIAPIPE
from tests.support import ROOT

FOLDER = ROOT / ".venv-mediapipe"
# All that `replab poses --engine mediapipe` imports, in the versions that the other tests run on.
IMPORTED = ("av", "click", "platformdirs", "safetensors", "tqdm")
PACKAGES = (MEDIAPIPE, *(f"{name}=={version(name)}" for name in IMPORTED))


def mediapipe_loop():
    """The baseline's command. It runs as a script, since its package imports what that environment lacks."""
    return [mediapipe_python(), "-P", ROOT / "benchmarks" / "mediapipe_loop.py"]


def mediapipe_python():
    python, stamp = FOLDER / "bin" / "python", FOLDER / "installed.txt"
    FOLDER.mkdir(exist_ok=True)
    with FileLock(FOLDER / "install.lock"):
        if not (python.exists() and stamp.exists() and stamp.read_text().split() == list(PACKAGES)):
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", FOLDER], check=True)
            pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
            subprocess.run([*pip, *PACKAGES], check=True)
            stamp.write_text("\n".join(PACKAGES))
    return python
