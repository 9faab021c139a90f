import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replab_ml.methods.racnet.reference import reference_matrix, shown_reference, target_curve
from tests.support.literal import racnet as literal


def test_cycles_of_unequal_length_align_many_to_one():
    assert reference_matrix([(0, 1), (2, 5)], 7, radius=0).tolist() == [
        [1, 0, 1, 1, 0, 0, 0],
        [0, 1, 0, 0, 1, 1, 0],
        [1, 0, 1, 0, 0, 0, 0],
        [1, 0, 0, 1, 0, 0, 0],
        [0, 1, 0, 0, 1, 0, 0],
        [0, 1, 0, 0, 0, 1, 0],
        [0, 0, 0, 0, 0, 0, 1],
    ]


def test_smoothing_falls_by_a_fifth_a_step_and_ends_with_its_window():
    assert reference_matrix([], 11)[0] == pytest.approx([*(0.8 ** np.arange(9)), 0, 0])


@given(st.lists(st.tuples(st.integers(-8, 35), st.integers(0, 15)), max_size=4), st.integers(1, 30))
def test_the_matrix_equals_plain_loops(spans, frames):
    cycles = [(start, start + length) for start, length in spans]
    np.testing.assert_array_equal(reference_matrix(cycles, frames), literal.reference_matrix(cycles, frames))


def test_a_long_clips_matrix_is_shown_small():
    shown = shown_reference([(0, 10_000), (10_000, 20_000)], 25_600)
    assert shown.shape == (256, 256)
    assert (shown[50, 150], shown[50, 100]) == (1, 0)


def test_the_targets_peak_at_the_start_or_in_the_middle():
    cycles = np.array([[2, 14]])
    assert target_curve(cycles, 16, "start", 1)[1:5] == pytest.approx(np.exp([-0.5, 0, -0.5, -2]))
    assert target_curve(cycles, 16, "periodicity", 1)[[2, 8, 10]] == pytest.approx(np.exp([-4.5, 0, -0.5]))
    assert not target_curve(cycles[:0], 16, "start", 1).any()
