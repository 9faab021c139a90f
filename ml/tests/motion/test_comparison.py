import numpy as np
import pytest

from replab_core.errors import UserError
from replab_ml.motion import warping
from replab_ml.motion.angles import ANGLE_NAMES, body_angles
from replab_ml.motion.comparison import compare
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from tests.support import needs_shared_data
from tests.support.movements import (
    mirrored,
    perform,
    real_clips,
    repetition,
    rest,
    retimed,
    with_knee_bent,
    without_poses,
)

SQUATS = perform([repetition()] * 4)[0]


def test_a_clip_is_the_same_as_itself():
    result = compare(SQUATS, SQUATS)
    assert (result.similarity, result.distance) == (1, 0)
    assert result.alignment.tolist() == list(range(121))
    assert [(each.start, each.end) for each in result.windows[-2:]] == [(110, 120), (120, 121)]


@pytest.mark.parametrize("speed", [0.5, 1.5, 2])
def test_tempo_size_and_place_do_not_matter(speed):
    result = compare(SQUATS, retimed(SQUATS, speed))
    assert result.similarity > 0.99
    assert result.alignment == pytest.approx(np.arange(121) / speed, abs=1.5)


def test_another_exercise_or_standing_still_is_less_alike_than_fewer_squats():
    others = [perform([repetition(44)] * 3), perform([repetition()] * 4, "jumping_jack"), perform([rest(90)])]
    fewer, jacks, still = (compare(SQUATS, poses).similarity for poses, _ in others)
    assert fewer > 0.85 > 0.6 > max(jacks, still)


def test_the_order_of_the_clips_makes_no_difference():
    jacks = perform([repetition(22)] * 3, "jumping_jack")[0]
    assert compare(SQUATS, jacks).similarity == pytest.approx(compare(jacks, SQUATS).similarity, abs=1e-3)


def largest(result):
    worst = max(result.windows, key=lambda each: each.worst_distance)
    return worst.worst_joint, worst.worst_distance


def test_half_squats_give_the_same_finding_in_either_order():
    shallow = perform([repetition(depth=0.5)] * 4)[0]
    forwards, backwards = compare(SQUATS, shallow), compare(shallow, SQUATS)
    assert largest(forwards) == largest(backwards)
    assert largest(backwards)[1] > 30
    assert (forwards.similarity, forwards.joints) == (backwards.similarity, backwards.joints)
    worst = max(backwards.windows, key=lambda each: each.worst_distance)
    assert worst.worst_frame % 30 == pytest.approx(15, abs=2)


@needs_shared_data
def test_real_squats_stopped_half_way_down_differ_by_as_much_in_either_order():
    full = real_clips()["squat_06"]["poses"]
    hips = body_angles(full.landmarks)[:, ANGLE_NAMES.index("left_hip")]
    is_high = hips > (np.nanmin(hips) + np.nanmax(hips)) / 2
    last_high = np.maximum.accumulate(np.where(is_high, np.arange(len(full)), 0))
    stopped = PoseSequence(full.landmarks[last_high], full.space)
    joint, degrees = largest(compare(stopped, full))
    assert (joint, degrees) == largest(compare(full, stopped))
    assert joint.endswith(("hip", "knee")) and degrees > 45


@pytest.mark.parametrize("lengths", [(1, 1), (1, 6), (7, 1), (9, 14), (14, 9)])
def test_the_path_is_the_cheapest_by_the_textbook_recurrence(lengths):
    random = np.random.default_rng(0)
    first, second = (random.normal(0, 3, (length, 2)) for length in lengths)
    costs, wait = ((first[:, None] - second) ** 2).sum(axis=2), warping._WAIT_COST
    least = np.full(np.add(lengths, 1), np.inf)
    least[0, 0] = 0
    for row, column in np.ndindex(*lengths):
        before = least[row, column], least[row, column + 1] + wait, least[row + 1, column] + wait
        least[row + 1, column + 1] = costs[row, column] + min(before)
    path = warping.warping_path(first, second)
    waits = (np.diff(path, axis=0) == 0).sum()
    assert costs[tuple(path.T)].sum() + wait * waits == pytest.approx(least[-1, -1])


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("speed", [0.5, 1, 2])
def test_an_altered_knee_is_reported_with_its_span(side, speed):
    result = compare(SQUATS, retimed(with_knee_bent(SQUATS, side, 40, 80), speed))
    differing = [(each.start, each.worst_joint) for each in result.windows if each.worst_distance > 8]
    assert result.worst_joint == f"{side}_knee"
    assert differing == [(start, f"{side}_knee") for start in (40, 50, 60, 70)]


def test_mirroring_matters_unless_asked_not_to():
    lopsided = with_knee_bent(SQUATS, "left", 0, 121, degrees=70)
    assert compare(lopsided, mirrored(lopsided)).similarity < 0.95
    for other, is_mirrored in ((mirrored(lopsided), True), (lopsided, False)):
        result = compare(lopsided, other, mirror=True)
        assert (result.similarity, result.mirrored) == (1, is_mirrored)


def test_pixel_and_scaled_poses_are_brought_to_one_space():
    scaled = PoseSequence(SQUATS.scaled(), PoseSpace.SCALED)
    for pair in ((SQUATS, scaled), (scaled, SQUATS)):
        assert (compare(*pair).similarity, compare(*pair).space) == (1, "scaled")


def test_frames_without_a_pose_are_skipped_and_reported():
    result = compare(without_poses(SQUATS, 20, 45), without_poses(SQUATS, 0, 3))
    assert result.to_json()["skipped"] == {
        "first": [{"start": 20, "end": 45}],
        "second": [{"start": 0, "end": 3}],
    }
    assert [each.start for each in result.windows[:4]] == [0, 10, 40, 50]
    assert result.alignment[60:].tolist() == list(range(60, 121))


def test_a_clip_with_nobody_is_refused_by_name():
    with pytest.raises(UserError, match=r"Nobody was found in b\.npy"):
        compare(SQUATS, without_poses(SQUATS, 0, 121), names=("a.npy", "b.npy"))


def test_a_single_pose_can_be_compared_in_a_window_of_any_size():
    result = compare(SQUATS, without_poses(SQUATS, 1, 121), window=10**30)
    assert [(each.start, each.end, each.other_end) for each in result.windows] == [(0, 121, 1)]


def test_long_clips_are_aligned_in_small_tables_as_well_as_in_a_whole_one(monkeypatch):
    random = np.random.default_rng(0)
    first, second = (
        body_angles(perform([repetition(frames) for frames in random.integers(*lengths, 30)])[0].landmarks)
        for lengths in ((20, 40), (30, 60))
    )
    exact, tables, whole = warping._exact_path, [], warping.warping_path(first, second)
    monkeypatch.setattr(warping, "_COARSE", 250)
    monkeypatch.setattr(warping, "_PIECE", 100)
    monkeypatch.setattr(warping, "_exact_path", lambda a, b: tables.append(len(a) * len(b)) or exact(a, b))
    path = warping.warping_path(first, second)
    assert max(tables) <= 250**2
    assert path[[0, -1]].tolist() == whole[[0, -1]].tolist()
    assert {tuple(step) for step in np.diff(path, axis=0).tolist()} == {(0, 1), (1, 0), (1, 1)}
    cost, least = (((first[each[:, 0]] - second[each[:, 1]]) ** 2).sum() for each in (path, whole))
    assert cost < 1.02 * least


@needs_shared_data
@pytest.mark.parametrize("speed", [0.5, 2])
def test_every_real_clip_is_like_itself_at_another_speed(speed):
    clips = [clip["poses"] for clip in real_clips().values()]
    assert min(compare(poses, retimed(poses, speed)).similarity for poses in clips) >= 0.95
