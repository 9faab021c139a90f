import numpy as np
import pytest

from tests.support import SHARED_DATA, needs_shared_data
from tests.support.movements import (
    REFERENCE_POSES,
    perform,
    repetition,
    retimed,
    with_knee_bent,
    without_poses,
)

SQUATS = perform([repetition()] * 4)[0]


@pytest.fixture
def saved(tmp_path):
    def save(name, array):
        np.save(tmp_path / name, array)
        return tmp_path / name

    return save


def test_pose_files_are_compared_without_django(installation, saved):
    bent = retimed(with_knee_bent(SQUATS, "left", 40, 80), 0.5)
    installation.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    files = saved("a.npy", SQUATS.landmarks), saved("b.npy", bent.landmarks)
    result = installation.json("compare", *files, "--window", 40)
    assert 0.9 < result["similarity"] < 1 and result["worst_joint"] == "left_knee"
    worst = max(result["windows"], key=lambda each: each["distance"])
    assert (worst["start"], worst["end"], worst["worst_joint"]) == (40, 80, "left_knee")
    imported = {
        line.split("|")[-1].strip() for line in installation.run("compare", *files).stderr.splitlines()
    }
    assert "numpy" in imported and not {"django", "torch", "openvino"} & imported


def test_a_published_pose_file_matches_its_pixels_and_skipped_frames_are_told(installation, saved):
    published = np.nan_to_num(without_poses(SQUATS, 0, 2).scaled()).reshape(-1, 99)
    done = installation.run("compare", saved("a.npy", SQUATS.landmarks), saved("b.npy", published))
    assert done.stdout.startswith("Similarity 1.00\n")
    assert done.stdout.endswith("b.npy skipped for having no pose: 2\n")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((9, 99)), "Nobody was found"),
        (np.ones((9, 17, 2)), "not a whole body"),
        (np.ones((9, 40)), "has the shape"),
        (None, "does not exist"),
    ],
)
def test_a_file_that_cannot_be_compared_gives_one_line(installation, saved, tmp_path, array, cause):
    bad = tmp_path / "bad.npy" if array is None else saved("bad.npy", array)
    done = installation.run("compare", saved("a.npy", SQUATS.landmarks), bad, "--json")
    [line] = done.stderr.splitlines()
    assert done.returncode and not done.stdout and "bad.npy" in line and cause in line


@needs_shared_data
def test_a_video_is_like_the_poses_that_mediapipe_finds_in_it(installation):
    files = SHARED_DATA / "clips" / "push_up_08.mov", REFERENCE_POSES / "push_up_08.npy"
    assert installation.json("compare", *files)["similarity"] >= 0.95
