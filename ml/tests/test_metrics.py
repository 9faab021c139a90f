import numpy as np
import pytest
from scipy import stats

from replab_ml.metrics import CycleScore, Intervals, Score, cycle_f1, intervals, paired_test, score


def test_mae_divides_each_error_by_its_true_count_and_obo_allows_one():
    # Errors 1/4, 0 and 5/10.
    assert score([5, 3, 5], [4, 3, 10]) == Score(3, 0.25, pytest.approx(2 / 3))


def test_a_true_count_of_zero_is_left_out_of_mae_and_kept_in_obo():
    assert score([3, 1], [0, 2]) == Score(2, 0.5, 0.5)
    assert score([1], [0]) == Score(1, None, 1.0)


def test_no_clips_give_no_figures():
    assert score([], []) == Score(0, None, None)
    assert intervals([], []) == Intervals(None, None)
    assert paired_test([], [], []).mae is None


def test_one_prediction_is_not_spread_over_many_clips():
    with pytest.raises(ValueError, match="1 predictions for 2 clips"):
        score([4], [4, 4])


def test_intervals_agree_with_resampling_the_clips_one_by_one():
    random = np.random.default_rng(1)
    true = random.integers(1, 30, 200)
    predicted = np.abs(true + random.integers(-4, 5, 200))
    terms = np.abs(predicted - true) / true, np.abs(predicted - true) <= 1
    found = intervals(predicted, true)
    for ours, each in zip((found.mae, found.obo), terms, strict=True):
        theirs = stats.bootstrap((each,), np.mean, method="percentile", random_state=0).confidence_interval
        assert ours == pytest.approx(tuple(theirs), abs=0.011)


def test_intervals_do_not_depend_on_the_order_of_the_clips():
    assert intervals([1, 5, 9, 4], [2, 5, 3, 8]) == intervals([4, 9, 5, 1], [8, 3, 5, 2])


def test_winning_all_of_five_clips_happens_by_chance_in_two_of_32_cases():
    result = paired_test([4] * 5, [8] * 5, [4] * 5)
    assert (result.mae.difference, result.obo.difference) == (-1, 1)
    assert result.mae.p_value == pytest.approx(2 / 32, abs=0.01)
    assert result.obo.p_value == pytest.approx(2 / 32, abs=0.01)


def test_a_run_does_not_differ_from_itself():
    result = paired_test([1, 5, 9], [1, 5, 9], [2, 5, 3]).mae
    assert (result.difference, result.interval, result.p_value) == (0, (0, 0), 1)


def test_a_cycle_is_found_when_it_overlaps_enough():
    # Overlaps of 8/10 and 4/16, and a clip whose cycle was missed.
    predicted, true = [[(0, 8), (16, 26)], []], [[(0, 10), (10, 20)], [(0, 5)]]
    assert cycle_f1(predicted, true) == CycleScore(1 / 2, 1 / 3, 2 / 5)
    assert cycle_f1(predicted, true, iou=0.25).f1 == 4 / 5


def test_two_predictions_cannot_share_one_true_cycle():
    assert cycle_f1([[(0, 10), (1, 10)]], [[(0, 10)]]) == CycleScore(1 / 2, 1, 2 / 3)


def test_fractional_counts_get_the_interval_and_p_value_that_the_normal_law_gives():
    random, true = np.random.default_rng(0), [10] * 1000
    first, second = 10 + random.uniform(0, 2, (2, 1000))
    errors, gaps = (first - 10) / 10, (first - second) / 10
    margin = 1.96 * errors.std() / 1000**0.5
    expected = (errors.mean() - margin, errors.mean() + margin)
    assert intervals(first, true).mae == pytest.approx(expected, abs=margin / 10)
    p_value = 2 * stats.norm.sf(abs(gaps.sum()) / np.linalg.norm(gaps))
    assert paired_test(first, second, true).mae.p_value == pytest.approx(p_value, abs=0.02)
