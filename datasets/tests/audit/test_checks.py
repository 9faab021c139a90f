import numpy as np
import pytest

from replab_datasets.actions import STANDARD_ACTIONS, ActionSpec
from replab_datasets.audit.clip_facts import ClipFacts, Coverage
from replab_datasets.audit.report import find_defects
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.labels import Labels
from replab_datasets.records import Source, Split
from tests.support.tables import marked

FINE = Labels((0, 20), (10, 30), ((0, 20), (20, 40)))


def facts(labels=FINE, split=Split.TRAIN, name="a", coverage=None, action="squat", **more):
    return ClipFacts(StoredClip(split, name, action=action, labels=labels, **more), 100, 0, coverage)


def codes(*audited):
    return [
        (found.position, found.code)
        for found in find_defects(audited, (*STANDARD_ACTIONS, ActionSpec("sqaut")))
    ]


@pytest.mark.parametrize(
    ("labels", "code"),
    [
        (Labels((0, 20), (10,)), "unpaired-mark"),
        (marked(start=[0, 20]), None),
        (marked(pose1=[0], pose2=[5], start=[50]), "unpaired-mark"),
        (Labels((0, 20), (25, 30)), "marks-out-of-order"),
        (Labels((10, 30), (0, 20)), None),
        (Labels(cycles=((30, 10),)), "marks-out-of-order"),
        (Labels(cycles=((5, 5), (5, 9))), "empty-cycle"),
        (Labels(cycles=((0, 20), (19, 40))), "overlapping-cycles"),
        (Labels(cycles=((0, 20),), stated_count=2), "count-mismatch"),
        (Labels(stated_count=7), None),
        (Labels(stated_count=0), "zero-count"),
        (Labels(), "no-count"),
        (Labels((0,), (100,)), "mark-past-end"),
        (Labels((0,), (99,), ((0, 100),)), None),
        (None, None),
    ],
)
def test_a_defect_in_the_labels_is_found_and_its_harmless_neighbour_is_not(labels, code):
    assert codes(facts(labels)) == ([(0, code)] if code else [])


def test_only_a_long_gap_between_two_poses_is_a_gap():
    def with_runs(*lengths):
        return facts(coverage=Coverage.of(np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)))

    assert codes(with_runs(0, 5, 60, 5)) == [(0, "pose-gap")]
    assert codes(with_runs(200, 5, 59, 5, 200)) == []
    assert codes(with_runs(40)) == [(0, "empty-poses")]


def test_a_test_clip_is_found_when_training_has_its_source_its_video_or_its_name():
    source = Source("a" * 11)
    assert codes(
        facts(source=source, video="one"),
        facts(split=Split.TEST, name="b", source=source),
        facts(split=Split.TEST, name="c", video="one"),
        facts(split=Split.TEST, name="a"),
    ) == [(1, "source-in-two-splits"), (2, "source-in-two-splits"), (3, "name-in-two-splits")]


def test_the_same_poses_twice_are_the_same_video_unless_they_are_empty():
    def twins(coverage):
        return codes(*(facts(name=name, poses="same", coverage=coverage) for name in "ab"))

    assert twins(Coverage(100, 100)) == [(1, "same-video")]
    assert twins(Coverage(0, 0)) == [(0, "empty-poses"), (1, "empty-poses")]


def test_an_unknown_action_and_a_rarer_spelling_are_each_found_once():
    spelled = [facts(name=str(n), spelling=text) for n, text in enumerate(["squant", "squat", "squat"])]
    unknown = [facts(name=name, action="sqaut") for name in "ab"]
    assert codes(*spelled, *unknown) == [(3, "unknown-action"), (0, "spelling-varies")]
