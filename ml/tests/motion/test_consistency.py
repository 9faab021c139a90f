from dataclasses import replace

import numpy as np
import pytest

from replab_core.progress import ignore_progress
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split
from replab_ml.motion.audit import odd_repetitions
from replab_ml.motion.consistency import measure_repetitions
from tests.support.movements import perform, repetition, with_knee_bent, without_poses


def reasons(poses, cycles):
    return {place: each.odd for place, each in enumerate(measure_repetitions(poses, cycles)) if each.odd}


def test_an_even_set_has_its_durations_and_range_and_nothing_odd():
    poses, cycles = perform([repetition(frames) for frames in (30, 36, 27, 30)], "jumping_jack")
    measures = measure_repetitions(replace(poses, timestamps=np.arange(len(poses)) / 30), cycles)
    assert [(each.frames, each.seconds) for each in measures] == [(30, 1), (36, 1.2), (27, 0.9), (30, 1)]
    for each in measures:
        assert each.joint.endswith("_shoulder") and not each.odd
        assert each.range_of_motion == pytest.approx(160, abs=15)
        assert each.distance < 3


def test_a_missing_mark_shows_as_a_long_repetition():
    poses, cycles = perform([repetition()] * 5)
    assert reasons(poses, [*cycles[:3], (90, 150)]) == {3: "Lasts 2 times as long as the typical repetition."}


def test_a_shallow_repetition_is_odd():
    [(place, reason)] = reasons(*perform([repetition(depth=depth) for depth in (1, 0.4, 1, 1)])).items()
    assert place == 1 and reason.startswith("Moves through")


def test_a_repetition_in_another_form_is_odd():
    poses, cycles = perform([repetition()] * 5, "front_raise")
    poses.landmarks[60:90] = perform([repetition()])[0].landmarks[:30]
    [(place, reason)] = reasons(poses, cycles).items()
    assert place == 2 and reason.startswith("Differs from the typical")


def test_changing_legs_is_not_odd():
    poses, cycles = perform([repetition()] * 5)
    poses = with_knee_bent(with_knee_bent(poses, "left", 0, 120, 70), "right", 120, 151, 70)
    assert reasons(poses, cycles) == {}


def test_of_two_repetitions_neither_is_odd():
    assert reasons(*perform([repetition(20), repetition(90, depth=0.3)])) == {}


def test_cycles_that_are_empty_unseen_or_outside_the_clip_have_no_figures():
    poses, _ = perform([repetition()] * 3)
    measures = measure_repetitions(
        without_poses(poses, 32, 58), [(0, 30), (30, 60), (5, 5), (9, 2), (400, 430)]
    )
    assert [each.distance for each in measures] == [0, None, None, None, None]
    assert measure_repetitions(poses, []) == ()
    assert measure_repetitions(replace(poses, landmarks=poses.landmarks[:0]), [(0, 30)])[0].joint is None


def test_the_audit_names_the_clip_and_the_frames():
    poses, cycles = perform([repetition()] * 5)
    clips = [
        ClipRecord(Split.TRAIN, "even", labels=Labels(cycles=tuple(cycles)), poses=lambda: poses),
        ClipRecord(Split.TRAIN, "no poses", labels=Labels(cycles=tuple(cycles))),
        ClipRecord(
            Split.TRAIN, "merged", labels=Labels(cycles=(*cycles[:3], (90, 150))), poses=lambda: poses
        ),
    ]
    [found] = odd_repetitions(clips, ignore_progress)
    assert (found.position, found.code) == (2, "odd-repetition")
    assert found.message.startswith("Frames 90 to 150: Lasts 2 times")
