from hypothesis import given
from hypothesis import strategies as st

from replab_annotator.marks import credit, editable_marks, pack, places, revise, unpack
from replab_datasets.labels import Labels, Mark, MarkKind, Origin

POSE1, POSE2, START, END = MarkKind
frames = st.integers(0, 60)
published_labels = st.builds(
    Labels,
    pose1=st.lists(frames, max_size=5).map(tuple),
    pose2=st.lists(frames, max_size=5).map(tuple),
    cycles=st.lists(st.tuples(frames, frames), max_size=5).map(tuple),
    stated_count=st.none() | st.integers(0, 9),
)


@given(published_labels)
def test_labels_whose_marks_are_untouched_come_back_exactly(labels):
    assert revise(labels, unpack(pack(editable_marks(labels)))) == labels


@given(published_labels)
def test_a_new_pose_leaves_odd_cycles_and_the_stated_count_alone(labels):
    revised = revise(labels, [*editable_marks(labels), Mark(POSE1, 99, Origin.PLACED)])
    assert (revised.cycles, revised.stated_count) == (labels.cycles, labels.stated_count)
    assert 99 in revised.pose1


def test_new_cycles_replace_a_stated_count_and_keep_the_poses_order():
    labels = Labels(pose1=(30, 10), stated_count=7)
    revised = revise(labels, [*editable_marks(labels), Mark(START, 5), Mark(END, 20)])
    assert (revised.count, revised.pose1) == (1, (30, 10))


def test_deleting_every_pose_leaves_a_stated_count_alone():
    assert revise(Labels(pose1=(3,), stated_count=7), []) == Labels(stated_count=7)


def test_cycles_that_overlap_show_as_that_many_cycles():
    shown = editable_marks(Labels(cycles=((10, 31), (30, 50), (50, 50), (60, 70))))
    assert Labels.from_marks(shown).cycles == ((10, 30), (30, 50), (60, 70))


def test_no_marks_mean_a_count_of_zero():
    assert revise(None, []).count == 0
    assert revise(Labels(cycles=((1, 5),), stated_count=1), []).count == 0


def test_a_person_cannot_pass_their_mark_off_as_imported():
    earlier = [Mark(POSE1, 3)]
    claimed = [
        Mark(POSE1, 3, Origin.PLACED),
        Mark(POSE2, 9, Origin.IMPORTED),
        Mark(END, 12, Origin.ADJUSTED, model="m"),
    ]
    assert credit(claimed, "ada", earlier) == [
        Mark(POSE1, 3),
        Mark(POSE2, 9, Origin.PLACED, "ada"),
        Mark(END, 12, Origin.ADJUSTED, "ada", "m"),
    ]
    assert places(claimed, POSE2) == {(POSE2, 9)}
