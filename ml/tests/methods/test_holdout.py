from replab_datasets.records import ClipRecord, Source, Split
from replab_ml.methods.holdout import validation_mask


def test_a_share_of_each_actions_sources_is_held_out_whole():
    clips = [
        ClipRecord(Split.TRAIN, f"{action}{number}", action=action, source=Source(f"{action}{number // 2}"))
        for action in ("squat", "lunge")
        for number in range(20)
    ]
    held = validation_mask(clips, 0.2, seed=3)
    assert (held[:20].sum(), held[20:].sum()) == (4, 4)
    assert (held[::2] == held[1::2]).all()
    assert (held != validation_mask(clips, 0.2, seed=4)).any()


def test_a_releases_own_validation_clips_come_first():
    clips = [ClipRecord(split, split) for split in (Split.TRAIN, Split.VALID)]
    assert validation_mask(clips, 0.5, 0).tolist() == [False, True]


def test_a_handful_of_clips_are_all_kept_for_training():
    assert not validation_mask([ClipRecord(Split.TRAIN, name) for name in "abc"], 0.1, 0).any()
