"""Poses in NumPy's files, `.npy` and `.npz`."""

import zipfile
from pathlib import Path

import numpy as np

from replab_core.errors import UserError
from replab_vision.pose.arrays import MAX_FRAMES, SHAPES, VALUES_PER_POSE, poses_from
from replab_vision.pose.sequence import Joints, PoseSequence

__all__ = ["ARRAY_SUFFIXES", "MAX_FRAMES", "VALUES_PER_POSE", "as_body", "read_array_file", "read_npy"]

ARRAY_SUFFIXES = (".npy", ".npz")
MAX_UNPACKED_BYTES = 2 * 1024**3
_USUAL_NAMES = ("poses", "pose", "landmarks", "pose_landmarks", "keypoints", "joints")


def read_array_file(path: Path, shown_as: str = "") -> PoseSequence | Joints:
    name = shown_as or path.name
    if not path.exists():
        raise UserError(f"{name} does not exist.")
    try:
        # Mapped, so that a header that claims a huge shape costs no memory.
        loaded = np.load(path, mmap_mode="r")
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else _unpack(loaded, name)
    except UserError:
        raise
    except Exception as error:  # NumPy parses the header as Python, and lets any error of that through
        raise UserError(f"{name} is not a readable .npy or .npz file of numbers. {SHAPES}") from error
    array = arrays[_key_of_poses(arrays, name)]
    return poses_from(array, name, times=_times(arrays, array.shape[:1]))


def read_npy(path: Path, shown_as: str = "") -> PoseSequence:
    """For what needs to know which joint is which."""
    return as_body(read_array_file(path, shown_as), shown_as or path.name)


def as_body(poses: PoseSequence | Joints, name: str) -> PoseSequence:
    if isinstance(poses, Joints):
        raise UserError(
            f"{name} has {poses.positions.shape[1]} joints that are not a whole body in MediaPipe's or "
            "COCO's order. RepLab can count such a file, but cannot store or compare it."
        )
    return poses


def _unpack(archive: np.lib.npyio.NpzFile, name: str) -> dict[str, np.ndarray]:
    with archive:
        assert isinstance(archive.zip, zipfile.ZipFile)
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_UNPACKED_BYTES:
            raise UserError(f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 1024**3} GB.")
        arrays = {}
        for key in archive.files:
            try:
                arrays[key] = np.asarray(archive[key])
            except ValueError:
                continue  # pickled notes beside the poses, which are never opened
        return arrays


def _key_of_poses(arrays: dict[str, np.ndarray], name: str) -> str:
    named = [key for key in arrays if key.casefold() in _USUAL_NAMES]
    with_joints = [key for key, array in arrays.items() if array.ndim >= 3]
    with_rows = [key for key, array in arrays.items() if array.ndim == 2]
    candidates = named or with_joints or with_rows or list(arrays)
    if len(candidates) != 1:
        held = ", ".join(f"{key} {arrays[key].shape}" for key in candidates[:8]) or "no array of numbers"
        raise UserError(f"{name} holds {held}. Save the poses alone, or as the one array named “poses”.")
    return candidates[0]


def _times(arrays: dict[str, np.ndarray], shape: tuple[int, ...]) -> np.ndarray | None:
    """From a frame rate that was saved beside the poses as `fps`."""
    rate = arrays.get("fps")
    if rate is None or rate.size != 1 or rate.dtype.kind not in "fiu" or not shape:
        return None
    return np.arange(shape[0]) / rate.item() if 0 < rate.item() < np.inf else None
