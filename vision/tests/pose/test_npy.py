import numpy as np
import pytest

from replab_core.errors import UserError
from replab_vision.pose.npy import read_npy


@pytest.fixture
def saved(tmp_path):
    def save(array):
        np.save(tmp_path / "poses.npy", array)
        return tmp_path / "poses.npy"

    return save


def test_the_shape_says_the_space_and_a_row_of_zeros_is_nobody(saved):
    scaled = read_npy(saved(np.array([[0.5] * 104, [0] * 104])))
    assert (scaled.space, scaled.found.tolist()) == ("scaled", [True, False])
    assert read_npy(saved(np.ones((2, 33, 3), np.uint8))).space == "pixels"
    assert len(read_npy(saved(np.array([])))) == 0


@pytest.mark.parametrize(
    ("array", "said"),
    [
        (np.array([{"a": "pickle"}]), "not a readable"),
        (np.array([["text"] * 99]), "poses are numbers"),
        (np.ones((4, 17, 3)), r"the shape \(4, 17, 3\)"),
        (np.full((1, 99), 1e30), "beyond"),
    ],
)
def test_an_array_that_holds_no_poses_is_refused_by_name(saved, array, said):
    with pytest.raises(UserError, match=f"poses.npy .*{said}"):
        read_npy(saved(array))


def test_a_damaged_header_is_refused_by_name(saved):
    path = saved(np.ones((2, 99)))
    path.write_bytes(path.read_bytes().replace(b"}", b"(", 1))
    with pytest.raises(UserError, match=r"poses\.npy is not a readable"):
        read_npy(path)
