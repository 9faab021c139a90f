from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split
from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.constant import Constant, ConstantSettings


def answer(labels, **settings):
    clips = [ClipRecord(Split.TRAIN, "clip", labels=each) for each in labels]
    weights = Constant().train(clips, ConstantSettings(**settings), Context())
    return Constant().load(weights, Context()).predict(ClipInput()).blind.count


def test_the_answer_is_the_count_with_the_least_mae():
    # 3 gives (1/2 + 0 + 7/10 + 17/20 + 27/30) / 5 = 0.59; 2 gives 0.593 and the median, 10, gives 1.5.
    assert answer(Labels(stated_count=count) for count in (2, 3, 10, 20, 30)) == 3


def test_pose_marks_guide_it_only_where_no_clip_has_a_count():
    marked = Labels(pose1=(0, 10, 20), pose2=(5, 15))
    assert answer([marked]) == 2
    assert answer([marked, Labels(stated_count=9)]) == 9


def test_a_chosen_count_is_kept():
    assert answer([Labels(stated_count=9)], count=4) == 4
