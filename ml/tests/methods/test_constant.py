from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split
from replab_ml.evaluation import evaluate
from replab_ml.methods.base import Context
from replab_ml.methods.constant import Constant, ConstantSettings


def answer(labels, **settings):
    """For a test clip that has neither poses nor a video."""
    clips = [ClipRecord(Split.TRAIN, "clip", labels=each) for each in labels]
    model = Constant().load(Constant().train(clips, ConstantSettings(**settings), Context()), Context())
    tested = ClipRecord(Split.TEST, "clip", labels=Labels(stated_count=1))
    (result,) = evaluate(Constant(), model, [tested]).results
    assert result.usable
    return result.counts["blind"]


def test_the_answer_is_the_count_with_the_least_mae():
    # 3 gives (1/2 + 0 + 7/10 + 17/20 + 27/30) / 5 = 0.59; 2 gives 0.593 and the median, 10, gives 1.5.
    assert answer(Labels(stated_count=count) for count in (2, 3, 10, 20, 30)) == 3


def test_one_clip_with_a_count_does_not_override_those_with_pose_marks():
    marked = Labels(pose1=(0, 10, 20), pose2=(5, 15))
    assert answer([marked, marked, Labels(stated_count=9)]) == 2


def test_a_clips_own_count_beats_its_pose_marks():
    assert answer([Labels(pose1=(0, 10), pose2=(5, 15), stated_count=9)]) == 9


def test_a_chosen_count_is_kept():
    assert answer([Labels(stated_count=9)], count=4) == 4
