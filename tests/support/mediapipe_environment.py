"""MediaPipe needs an older Python and an older numpy, so it gets an environment of its own, once."""

import os
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from replab_vision.pose.weights import MEDIAPIPE
from tests.support import ROOT

FOLDER = ROOT / ".venv-mediapipe"
OLDER_PYTHONS = ("python3.12", "python3.11")


def mediapipe_loop():
    """The baseline's command. It runs as a script, since its package imports what that environment lacks."""
    return [mediapipe_python(), "-P", ROOT / "benchmarks" / "mediapipe_loop.py"]


def older_python():
    """Each is tried, since a version manager's stand-in can be on the path for a version that is off."""
    for path in (Path(folder, name) for name in OLDER_PYTHONS for folder in os.get_exec_path()):
        if path.exists() and not subprocess.run([path, "-V"], capture_output=True, check=False).returncode:
            return path
    raise FileNotFoundError(f"{MEDIAPIPE} needs {' or '.join(OLDER_PYTHONS)} on the PATH.")


def mediapipe_python():
    python, stamp = FOLDER / "bin" / "python", FOLDER / "installed.txt"
    FOLDER.mkdir(exist_ok=True)
    with FileLock(FOLDER / "install.lock"):
        if not (python.exists() and stamp.exists() and stamp.read_text() == MEDIAPIPE):
            subprocess.run([older_python(), "-m", "venv", "--without-pip", FOLDER], check=True)
            pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
            subprocess.run([*pip, MEDIAPIPE], check=True)
            stamp.write_text(MEDIAPIPE)
    return python
