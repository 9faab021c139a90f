import pytest

from replab_core.errors import UserError
from replab_datasets.services.splitting import split_anew


def splits(dataset):
    return dict(dataset.clips.values_list("name", "split"))


def test_each_action_gives_its_share_and_the_seed_decides_which_clips(demo):
    assert split_anew(demo, test=0.5, valid=0.17, seed=1) == {"train": 6, "valid": 3, "test": 9}
    assert [action.clips.filter(split="test").count() for action in demo.actions.all()] == [3, 3, 3]
    first = splits(demo)
    split_anew(demo, test=0.5, valid=0.17, seed=2)
    assert splits(demo) != first
    split_anew(demo, test=0.5, valid=0.17, seed=1)
    assert splits(demo) == first


@pytest.mark.parametrize("seed", range(4))
def test_clips_of_one_source_stay_together_and_one_without_a_count_trains(demo, seed):
    demo.clips.filter(name__regex="_[12].mp4$", action__name="squat").update(youtube_id="abcdefghijk")
    demo.clips.filter(name="synthetic_squat_3.mp4").update(count=None)
    split_anew(demo, test=0.5, seed=seed)
    found = splits(demo)
    assert found["synthetic_squat_1.mp4"] == found["synthetic_squat_2.mp4"]
    assert found["synthetic_squat_3.mp4"] == "train"


def test_a_new_split_is_never_the_official_one(api, demo):
    demo.official_split = True
    demo.save()
    assert api.post(f"/api/datasets/{demo.pk}/split/", {"test": 0.34}).json() == {"train": 12, "test": 6}
    assert api.get(f"/api/datasets/{demo.pk}/").json()["official_split"] is False


def test_shares_that_leave_nothing_to_train_on_are_refused(demo):
    with pytest.raises(UserError, match="below 1"):
        split_anew(demo, test=0.6, valid=0.4)
