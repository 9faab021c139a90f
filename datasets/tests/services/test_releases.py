import pytest

from replab_core.errors import UserError
from replab_datasets import storage
from replab_datasets.labels import Labels, Origin
from replab_datasets.models import ClipState
from replab_datasets.records import ClipRecord, Source, Split
from replab_datasets.services.clips import accept_labels, move_clips
from replab_datasets.services.datasets import create_dataset, describe_dataset
from replab_datasets.services.deleting import delete_clips
from replab_datasets.services.exports import export_release
from replab_datasets.services.releases import compare_releases, cut_release, open_release
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.tables import COUNTIX, add, exported, files_of, load, marked, pose_layout, poses, write

TWO = Labels(stated_count=2)


def test_a_release_stays_as_it_was_whatever_is_edited_or_deleted(dataset, tmp_path):
    load(dataset, pose_layout(tmp_path / "in"))
    release = cut_release(dataset)
    export_release(release, "replab", tmp_path / "before")
    dataset.actions.filter(name="squat").update(name="knee_bend", pose1="Other words")
    describe_dataset(dataset, licence="Other terms")
    delete_clips(dataset, dataset.clips.all(), with_labels=True)
    release.refresh_from_db()
    export_release(release, "replab", tmp_path / "after")
    assert files_of(tmp_path / "after") == files_of(tmp_path / "before")


def test_the_same_content_gives_the_same_hash_in_any_dataset_and_order(dataset):
    clips = [ClipRecord(Split.TRAIN, name, 0, "squat", TWO, poses=poses(ord(name))) for name in "abc"]
    other = create_dataset("other")
    add(dataset, *clips)
    add(other, *reversed(clips))
    first = cut_release(dataset)
    assert first.sha256 == cut_release(other).sha256 == cut_release(dataset).sha256
    accept_labels(dataset.clips.get(name="b"), Labels(stated_count=3))
    third = cut_release(dataset)
    assert (str(third), third.sha256 == first.sha256) == ("lab@3", False)


def test_a_new_release_stores_no_file_but_its_own_snapshot(dataset, tmp_path):
    load(dataset, pose_layout(tmp_path))
    folder = storage.local_path(cut_release(dataset).sha256).parent.parent
    before = set(folder.glob("*/*"))
    accept_labels(dataset.clips.get(name="a.mp4"), Labels(stated_count=977))
    release = cut_release(dataset)
    assert set(folder.glob("*/*")) - before == {storage.local_path(release.sha256)}


def test_only_accepted_labels_go_in_and_clips_keep_the_order_of_their_ids(dataset, tmp_path):
    load(dataset, pose_layout(tmp_path))
    for name, state in {
        "a.mp4": ClipState.SUBMITTED,
        "b.mp4": ClipState.DRAFT,
        "d.mp4": ClipState.REJECTED,
    }.items():
        dataset.clips.filter(name=name).update(state=state)
    release = cut_release(dataset)
    clips = open_release(release).clips
    assert [(clip.name, clip.labels) for clip in clips] == [
        ("a.mp4", None),
        ("loose.mp4", None),
        ("c.mp4", Labels(stated_count=3)),
    ]
    assert [dataset.clips.get(pk=pk).name for pk in release.clip_ids] == [clip.name for clip in clips]
    assert release.summary["left_out"] == {"draft": 1, "rejected": 1}


def test_a_dataset_without_accepted_labels_has_nothing_to_release(dataset):
    dataset.clips.create(name="a.mp4")
    with pytest.raises(UserError, match="no accepted labels"):
        cut_release(dataset)


def test_a_source_in_training_and_test_blocks_a_release_until_it_is_in_one_split(dataset, tmp_path):
    write(tmp_path / "countix_train.csv", COUNTIX)
    write(tmp_path / "countix_test.csv", COUNTIX.replace("11.5", "12.5").replace("b" * 11, "c" * 11))
    load(dataset, tmp_path)
    with pytest.raises(UserError, match=r"\(1\): -aaaaaaaaaa_12500"):
        cut_release(dataset)
    move_clips(dataset, [(dataset.clips.get(split="test", youtube_id="-aaaaaaaaaa").pk, Split.TRAIN)])
    assert cut_release(dataset).number == 1


@needs_shared_data
def test_a_published_split_is_released_with_its_shared_sources_stated(dataset, tmp_path):
    load(dataset, SHARED_DATA / "repcount")
    load(dataset, next((SHARED_DATA / "repcount-sources").iterdir()))
    exported(dataset, "repcount", tmp_path)
    card = (tmp_path / "README.md").read_text()
    assert "As RepCount gives it, with all of the published 152 test clips." in card
    assert "share their source video with a training clip: 22." in card


def test_a_comparison_follows_a_moved_clip_and_names_each_change(dataset):
    add(dataset, *(ClipRecord(Split.TRAIN, name, 0, "squat", TWO) for name in "abcd"))
    before = cut_release(dataset)
    accept_labels(dataset.clips.get(name="a"), marked(start=[0], end=[9]))
    move_clips(dataset, [(dataset.clips.get(name="b").pk, Split.TEST)])
    dataset.clips.filter(name="c").delete()
    add(dataset, ClipRecord(Split.TEST, "e", 0, "lunge", TWO))
    found = compare_releases(before, cut_release(dataset))
    assert [(each.change, each.clip, *each.details) for each in found.clips] == [
        ("changed", "a", "count: 2 → 1", "cycles: 1 new, 0 gone"),
        ("changed", "b", "split: train → test"),
        ("added", "e"),
        ("removed", "c"),
    ]
    assert (found.unchanged, found.dataset) == (1, ["action lunge added"])


def test_the_card_has_table_two_the_credit_and_the_share_of_suggestions(dataset, tmp_path):
    describe_dataset(dataset, credit="Filmed by <b>us</b>", licence="CC BY 4.0")
    add(
        dataset,
        ClipRecord(Split.TRAIN, "a", 0, "squat", marked(pose1=[1, 9, 20], pose2=[5, 15, 25])),
        ClipRecord(Split.TRAIN, "b", 0, "lunge", marked(Origin.ADJUSTED, pose1=[1], pose2=[5])),
        ClipRecord(Split.TEST, "c", 0, "squat", Labels(stated_count=7), Source("a" * 11, (2.0, 14.0))),
    )
    exported(dataset, "replab", tmp_path / "out")
    card = (tmp_path / "out/README.md").read_text()
    for text in (
        "| lunge | 1 | 1 | – | – |\n| squat | 1 | 3 | 1 | 7 |\n| Total | 2 | 4 | 1 | 7 |",
        "test: 12 s",
        "8, of which 25.0% began as a model's suggestions",
        "Missing: 3.",
        "Filmed by \\<b\\>us\\</b\\>\n\nCC BY 4.0",
    ):
        assert text in card
    assert ">lunge</text>" in (tmp_path / "out/charts/actions.svg").read_text()
