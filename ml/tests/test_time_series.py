import numpy as np
import pytest

from replab_ml.time_series import smooth


@pytest.mark.parametrize("shape", [(1,), (5,), (70, 3), (40, 2, 2)], ids=str)
def test_smoothing_gives_each_window_s_mean_with_the_ends_repeated(shape):
    values = np.random.default_rng(0).random(shape, np.float32)
    for reach in range(40):
        windows = np.arange(len(values))[:, None] + np.arange(-reach, reach + 1)
        expected = values[windows.clip(0, len(values) - 1)].mean(axis=1)
        smoothed = smooth(values, reach)
        assert smoothed.dtype == np.float32
        np.testing.assert_allclose(smoothed, expected, rtol=1e-5)


def test_a_rest_after_a_huge_movement_is_exactly_still():
    energy = np.array([1e12, 0.1, *[0] * 30], np.float32)
    assert not smooth(energy, 6)[8:].any()
