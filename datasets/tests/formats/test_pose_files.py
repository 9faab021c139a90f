import csv

import numpy as np
import pytest

from replab_core.errors import UserError
from replab_datasets.formats.reading.pose_files import read_pose_file
from replab_vision.pose.sequence import Joints
from replab_vision.pose.skeleton import JOINT_NAMES
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.stick_figure import stick_figure

BODY = stick_figure(6)
TITLES = {
    "numbered": lambda joint, value: f"L{joint}_{value}",
    "from 1, value first": lambda joint, value: f"{value[0]}{joint + 1}",
    "named": lambda joint, value: f"{JOINT_NAMES[joint].upper()}.{value}",
}


def rows_of(title=TITLES["numbered"], joints=range(33)):
    values = ("x", "y", "z", "visibility")
    header = ["frame", *(title(joint, value) for joint in joints for value in values)]
    cells = np.dstack([BODY, np.ones((6, 33))])[:, joints].reshape(6, -1).tolist()
    return [header, *([number, *row] for number, row in enumerate(cells, 1))]


@pytest.fixture
def read(tmp_path):
    def write_and_read(rows, delimiter=","):
        with (tmp_path / "poses.csv").open("w", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
        return read_pose_file(tmp_path / "poses.csv")

    return write_and_read


@pytest.mark.parametrize("title", TITLES.values(), ids=TITLES)
def test_columns_are_found_by_their_titles_in_any_order(read, title):
    sorted_by_title = zip(*sorted(zip(*rows_of(title), strict=True)), strict=True)
    assert np.array_equal(read(sorted_by_title).landmarks, BODY)


def test_decimal_commas_and_rows_in_any_order_give_the_same_poses(read):
    header, *rows = [[str(cell).replace(".", ",") for cell in row] for row in rows_of()]
    assert np.array_equal(read([header, *reversed(rows)], ";").landmarks, BODY)


@pytest.mark.parametrize("header", [[], [["", *range(132)]]], ids=["numpy", "pandas"])
def test_a_table_with_no_titles_is_read_as_an_array(read, header):
    assert np.array_equal(read(header + rows_of()[1:]).landmarks, BODY)


def test_a_frame_with_empty_cells_or_no_row_has_nobody(read):
    rows = rows_of()
    rows[2][1:] = [""] * 132
    del rows[4]
    assert read(rows).found.tolist() == [True, False, True, False, True, True]


def test_some_of_the_joints_are_plain_joints(read):
    found = read(rows_of(TITLES["named"], [11, 13, 15]))
    assert isinstance(found, Joints)
    assert np.array_equal(found.positions, BODY[:, [11, 13, 15]])


def test_what_is_ambiguous_is_refused_with_its_place(read):
    rows = rows_of()
    with pytest.raises(UserError, match="row 8, column frame: frame 1 comes twice"):
        read(rows + rows[1:])
    rows[3][2] = "high"
    with pytest.raises(UserError, match="row 4, column L0_y: “high” is not a number"):
        read(rows)
    with pytest.raises(UserError, match="no header that names joints"):
        read([["name", "count"], ["a", 1]])


@needs_shared_data
def test_a_real_table_of_mediapipes_landmarks_is_read():
    path = SHARED_DATA / "other-tools" / "mediapipe-wide.csv"
    written = np.loadtxt(path, np.float32, delimiter=",", skiprows=1)[:, 1:].reshape(40, 33, 4)
    poses = read_pose_file(path)
    assert np.array_equal(np.dstack([poses.landmarks, poses.visibility]), written)
