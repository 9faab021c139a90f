import numpy as np
import pytest

from replab_core.errors import UserError
from replab_ml.motion.consistency import measure_repetitions
from replab_ml.motion.curve import movement_curve, turning_points
from replab_ml.motion.pixels import Pixels, clearest
from replab_ml.motion.repeats import find_the_rest
from tests.support.bouncing import flow_of, strokes
from tests.support.exercises import exercise

CYCLES = [(start, start + 20) for start in range(0, 160, 20)]


@pytest.fixture(scope="module")
def pixels():
    return Pixels(flow_of(strokes([20] * 8)))


def test_one_marked_cycle_finds_the_rest(pixels):
    found = find_the_rest(pixels, cycle=(40, 60), pose2=50)
    np.testing.assert_allclose([(each.start, each.end) for each in found], CYCLES, atol=3)
    assert [each.pose2 for each in found] == pytest.approx(range(10, 160, 20), abs=2)


def test_the_curve_turns_where_the_thing_does(pixels):
    turns = turning_points(movement_curve(pixels))
    assert turns[(turns > 5) & (turns < 155)].tolist() == pytest.approx(range(10, 160, 10), abs=1)


def test_a_still_picture_has_a_flat_curve_and_nothing_to_find():
    still = Pixels(flow_of(np.zeros(60)))
    assert not len(turning_points(movement_curve(still)))
    with pytest.raises(UserError, match="Nothing moves"):
        find_the_rest(still, cycle=(10, 30))


def test_a_shallow_repetition_is_odd():
    heights = strokes([20] * 8)
    heights[80:100] *= 0.1
    measures = measure_repetitions(Pixels(flow_of(heights)), CYCLES)
    assert [each.start for each in measures if each.odd] == [80]


def test_poses_are_preferred_only_where_they_show_the_movement(pixels):
    moving, still = exercise("squat", 8, period=20, wait=0)[0], exercise("squat", 0, wait=80)[0]
    assert clearest(moving, pixels.flow[:160]) is moving
    assert isinstance(clearest(still, pixels.flow[:160]), Pixels)
    assert isinstance(clearest(moving, pixels.flow[:160], box=(0, 0, 1, 1)), Pixels)
