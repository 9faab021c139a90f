"""BlazePose's two networks (Google, Apache-2.0), taken once from the last mediapipe wheel that has them."""

import hashlib
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from platformdirs import user_cache_path

from replab_core.errors import UserError

MEDIAPIPE = "mediapipe==0.10.21"
DETECTOR = "pose_detection.tflite"
LANDMARKER = "pose_landmark_full.tflite"
SHA256 = {
    DETECTOR: "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    LANDMARKER: "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
}
FOLDER_VARIABLE = "REPLAB_POSE_MODELS"
# The files are the same in every wheel, so one fixed wheel serves every platform.
_ANY_WHEEL = ("--only-binary=:all:", "--platform=manylinux_2_28_x86_64", "--python-version=3.11")


def cache_folder() -> Path:
    return user_cache_path("replab") / "blazepose"


def network_file(name: str) -> Path:
    """The checked file, from the folder that the user names or else from the cache."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder) / name
        if not _is_intact(path):
            raise UserError(f"{path} is missing or is not the file of {MEDIAPIPE}. Check {FOLDER_VARIABLE}.")
        return path
    path = cache_folder() / name
    if not _is_intact(path):
        _fetch(path.parent)
    if not _is_intact(path):
        raise UserError(f"The {name} that pip fetched is not the file of {MEDIAPIPE}. Check pip's index.")
    return path


def is_cached(name: str) -> bool:
    return _is_intact(cache_folder() / name)


def _is_intact(path: Path) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == SHA256[path.name]


def _fetch(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        pip = [
            sys.executable,
            "-m",
            "pip",
            "download",
            "--no-deps",
            *_ANY_WHEEL,
            "--dest",
            scratch,
            MEDIAPIPE,
        ]
        if subprocess.run(pip, capture_output=True, stdin=subprocess.DEVNULL).returncode:
            raise UserError(
                f"The pose networks could not be fetched (pip download {MEDIAPIPE} failed). Connect once, "
                f"or set {FOLDER_VARIABLE} to a folder that has {DETECTOR} and {LANDMARKER}."
            )
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for member in wheel.namelist():
                if Path(member).name in SHA256:
                    # A rename, so that another process never reads half a file.
                    Path(wheel.extract(member, scratch)).replace(folder / Path(member).name)
