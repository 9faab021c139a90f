from hypothesis import given, settings
from hypothesis import strategies as st

from replab_annotator.marks import frames_with_both_poses
from replab_annotator.matching import merge, pair_up
from replab_datasets.labels import Labels, Mark, MarkKind
from tests.support.mark_cases import written

some_marks = st.lists(st.builds(Mark, st.sampled_from(MarkKind), st.integers(0, 80)), max_size=14)


def cycles(marks):
    return Labels.from_marks(marks).cycles


def shared(first, second):
    return min(first[1], second[1]) - max(first[0], second[0])


def test_each_mark_pairs_with_at_most_one_of_its_kind():
    pairs = pair_up(written("S10 S12 S50"), written("S11 E50"), 3)
    assert [(a.frame, b.frame) for a, b in pairs] == [(12, 11)]


def test_cycles_meet_half_way_whether_or_not_they_have_ends_of_their_own():
    merged = merge(written("S20 E100 S102 E190 S192 E280"), written("S20 S96 S191 E280"), 3)
    assert cycles(merged) == ((20, 98), (99, 190), (191, 280))


def test_a_cycle_that_one_person_marked_is_kept_and_cut_to_fit():
    assert cycles(merge(written("S10 E44"), written("S16 S40 E70"), 3)) == ((13, 42), (42, 70))


def test_cycles_marked_from_opposite_turning_points_are_not_doubled():
    assert cycles(merge(written("S10 S40 E70"), written("S25 S55 E85"), 3)) == ((10, 40), (40, 70))


def test_poses_meet_half_way_and_the_first_wins_a_frame():
    merged = Labels.from_marks(merge(written("I10 II25 I40"), written("I14 I25 II55"), 3))
    assert (merged.pose1, merged.pose2) == ((12, 40), (25, 55))


@settings(max_examples=300)
@given(some_marks, some_marks)
def test_a_merge_invents_no_cycle_and_loses_none_that_both_marked(first, second):
    marks = merge(first, second, 3)
    ours, theirs, merged = cycles(first), cycles(second), cycles(marks)
    assert not frames_with_both_poses(marks)
    assert len(merged) <= len(ours) + len(theirs)
    for cycle in merged:
        assert any(shared(cycle, marked) > 0 for marked in (*ours, *theirs))
    for a in ours:
        for b in theirs:
            if shared(a, b) > (max(a[1], b[1]) - min(a[0], b[0])) / 2:
                assert ((a[0] + b[0]) // 2, (a[1] + b[1]) // 2) in merged
