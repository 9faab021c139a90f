import numpy as np
import pytest

from replab_core.errors import UserError
from replab_vision.pose.coco import COCO_NAMES
from replab_vision.pose.npy import read_array_file, read_npy
from replab_vision.pose.sequence import Joints, min_max_scale
from replab_vision.pose.skeleton import JOINT
from tests.support.stick_figure import stick_figure

BODY = stick_figure(12)
SCORES = np.full((12, 33, 1), 0.9, np.float32)
SCORED = np.concatenate([BODY, SCORES], axis=2)
HANDS = np.random.default_rng(0).uniform(size=(12, 126))
NUMBERS = np.arange(1, 13)[:, None]
IN_COCO = [JOINT[name] for name in COCO_NAMES]


def flat(*parts):
    return np.hstack([part.reshape(12, -1) for part in parts])


@pytest.fixture
def saved(tmp_path):
    def save(array):
        np.save(tmp_path / "poses.npy", array)
        return tmp_path / "poses.npy"

    return save


def test_published_poses_are_scaled_and_a_row_of_zeros_is_nobody(saved):
    scaled = read_npy(saved(np.array([[0.5] * 104, [0] * 104])))
    assert (scaled.space, scaled.found.tolist()) == ("scaled", [True, False])
    assert read_npy(saved(np.ones((2, 33, 3), np.uint8))).space == "pixels"
    assert len(read_npy(saved(np.array([])))) == 0


SAME_POSES = {
    "three values": BODY,
    "with visibility": SCORED,
    "an axis for one person": SCORED[:, None],
    "99 columns": flat(BODY),
    "132 columns": flat(SCORED),
    "258 columns": flat(SCORED, HANDS),
    "258 columns, hands first": flat(HANDS, SCORED),
    "258 columns, unseen hands first": flat(0 * HANDS, SCORED),
    "225 columns": flat(BODY, HANDS),
    "a frame number and 99": flat(NUMBERS, BODY),
    "a frame number and 132": flat(NUMBERS, SCORED),
    "a frame number and 258": flat(NUMBERS, SCORED, HANDS),
    "a frame number, seconds and 132": flat(NUMBERS, NUMBERS / 30, SCORED),
    "milliseconds since 1970 and 99": flat(1.7e12 + (NUMBERS * 33.3).round(), BODY),
}


@pytest.mark.parametrize("array", SAME_POSES.values(), ids=SAME_POSES)
def test_every_way_to_save_the_landmarks_gives_the_same_poses(saved, array):
    poses = read_npy(saved(array))
    assert poses.space == "pixels"
    assert np.array_equal(poses.landmarks, BODY)


@pytest.mark.parametrize("form", [lambda a: a, lambda a: flat(NUMBERS, a), lambda a: np.dstack([a, SCORES])])
def test_scaled_poses_are_known_in_any_shape(saved, form):
    poses = read_npy(saved(form(min_max_scale(BODY))))
    assert poses.space == "scaled"
    assert np.array_equal(poses.landmarks, min_max_scale(BODY))


@pytest.mark.parametrize("joints", [IN_COCO, list(range(33))], ids=["coco", "blazepose"])
@pytest.mark.parametrize("values", [[0, 1], [0, 1, 3]], ids=["alone", "with scores"])
@pytest.mark.parametrize("form", [np.array, flat])
def test_joints_with_no_depth_keep_their_places_and_a_score_is_no_depth(saved, joints, values, form):
    poses = read_npy(saved(form(SCORED[:, joints][..., values])))
    assert np.array_equal(poses.landmarks[:, joints, :2], BODY[:, joints, :2])
    assert poses.found.all()
    assert not poses.landmarks[..., 2].any()


def test_a_joint_that_was_missed_is_placed_from_the_frames_around_or_its_twin(saved):
    coco = BODY[:, IN_COCO, :2].copy()
    coco[5, COCO_NAMES.index("left_knee")] = coco[:, COCO_NAMES.index("left_ear")] = 0
    landmarks = read_npy(saved(coco)).landmarks[..., :2]
    assert landmarks[5, JOINT["left_knee"]] == pytest.approx(
        BODY[[4, 6], JOINT["left_knee"], :2].mean(axis=0)
    )
    assert np.array_equal(landmarks[:, JOINT["left_ear"]], BODY[:, JOINT["right_ear"], :2])


def test_a_frame_with_no_row_has_nobody(saved):
    poses = read_npy(saved(np.delete(flat(NUMBERS, SCORED), [3, 4], axis=0)))
    assert np.flatnonzero(~poses.found).tolist() == [3, 4]
    assert np.array_equal(poses.landmarks[5:], BODY[5:])


HUMAN_36M = [23, 24, 26, 28, 23, 25, 27, 11, 12, 0, 2, 11, 13, 15, 12, 14, 16]


@pytest.mark.parametrize("joints", [list(range(25)), HUMAN_36M, [15]], ids=["25", "another 17", "1"])
def test_any_other_skeleton_is_plain_joints(saved, joints):
    path = saved(BODY[:, joints])
    found = read_array_file(path)
    assert isinstance(found, Joints)
    assert np.array_equal(found.positions, BODY[:, joints])
    with pytest.raises(UserError, match=f"poses.npy has {len(joints)} joints .* can count"):
        read_npy(path)


AMBIGUOUS = {
    "unknown columns": flat(BODY, HANDS[:, :21]),
    "a label before the joints": flat(0 * NUMBERS + 2, BODY),
    "all x, then all y": flat(BODY.transpose(0, 2, 1)),
    "44 joints": flat(BODY, BODY[:, 11:22]),
    "25 joints in a row": flat(BODY[:, :25]),
    "two people": np.stack([BODY, BODY], axis=1),
    "joints before frames": stick_figure(50).transpose(1, 0, 2),
    "one number": np.array(3.0),
}


@pytest.mark.parametrize("array", AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_an_ambiguous_array_is_refused_with_the_shapes_that_work(saved, array):
    with pytest.raises(UserError, match=r"poses\.npy has the shape .* \(frames, joints, 2, 3 or 4\)"):
        read_array_file(saved(array))


@pytest.mark.parametrize(
    ("array", "said"),
    [
        (np.array([{"a": "pickle"}]), "not a readable"),
        (np.array([["text"] * 99]), "poses are numbers"),
        (np.full((1, 33, 3), 1e30), "beyond"),
        (flat(np.r_[0:11, 1e9], BODY), "the limit is 2,000,000"),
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


def test_an_npz_gives_its_one_array_of_poses_and_its_rate(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", mine=BODY, visibility=SCORES[..., 0], fps=25, notes={"a": 1})
    poses = read_npy(tmp_path / "a.npz")
    assert np.array_equal(poses.landmarks, BODY)
    assert poses.timestamps[-1] == pytest.approx(11 / 25)
    np.savez(tmp_path / "b.npz", first=BODY, second=BODY)
    with pytest.raises(UserError, match=r"b\.npz holds first \(12, 33, 3\), second .* named “poses”"):
        read_npy(tmp_path / "b.npz")
