from hypothesis import example, given
from hypothesis import strategies as st

from replab_datasets.labels import Labels, Mark, MarkKind, Origin


def labels_of(**frames):
    return Labels.from_marks(Mark(MarkKind(kind), frame) for kind in frames for frame in frames[kind])


def test_a_cycle_runs_to_the_next_start_or_end_mark():
    assert labels_of(start=[0, 10, 30], end=[20, 40]).cycles == ((0, 10), (10, 20), (30, 40))


def test_a_last_start_and_a_stray_end_make_no_cycle():
    assert labels_of(start=[5, 10], end=[2]).cycles == ((5, 10),)


def test_an_end_on_the_frame_of_a_start_closes_the_earlier_cycle():
    assert labels_of(start=[0, 10], end=[10, 20]).cycles == ((0, 10), (10, 20))


def test_the_count_is_the_stated_one_or_the_cycles_and_never_the_pose_marks():
    assert Labels(cycles=((0, 5),), stated_count=0).count == 0
    assert Labels(cycles=((0, 5), (5, 9))).count == 2
    assert Labels(pose1=(1, 5), pose2=(3, 7)).count is None


@example([Mark(MarkKind.START, 0, Origin.PLACED), Mark(MarkKind.START, 1, Origin.PLACED)])
@given(st.lists(st.builds(Mark, st.sampled_from(MarkKind), st.integers(0, 30), st.just(Origin.PLACED))))
def test_a_persons_marks_come_back_from_stored_labels(marks):
    stored = Labels.from_json(Labels.from_marks(marks).to_json())
    assert set(stored.marks()) == set(marks)
