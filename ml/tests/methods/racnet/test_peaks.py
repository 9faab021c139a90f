from dataclasses import replace

import numpy as np
import pytest

from replab_ml.methods.racnet.peaks import repetitions_of
from replab_ml.methods.racnet.reference import target_curve
from replab_ml.methods.racnet.settings import RacSettings

SETTINGS = RacSettings()


def test_a_peak_counts_by_its_prominence_and_at_either_edge():
    curve = np.array([1, 0, 0.9, 0.7, 0.8, 0, 0.1, 0, 0.5])
    assert [each.start for each in repetitions_of(curve, SETTINGS)] == [0, 2, 8]


def test_noise_is_not_stretched_into_peaks_unless_asked():
    noise = np.tile([0.01, 0.03], 5)
    assert repetitions_of(noise, SETTINGS) == ()
    assert len(repetitions_of(noise, replace(SETTINGS, least_range=0))) == 5


@pytest.mark.parametrize("target", ["start", "periodicity"])
def test_a_perfect_curve_gives_back_its_cycles_and_leaves_out_the_pause(target):
    cycles = np.array([(10, 40), (40, 70), (70, 100), (200, 230)])
    found = repetitions_of(target_curve(cycles, 260, target, 1), replace(SETTINGS, target=target))
    np.testing.assert_allclose([(each.start, each.end) for each in found], cycles, atol=1)
