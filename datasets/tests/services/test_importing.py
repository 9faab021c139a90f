import pytest

from replab_core.errors import Conflict, UserError
from replab_datasets.formats.reading.merging import OnConflict
from replab_datasets.formats.reading.reader import read
from replab_datasets.labels import Labels
from replab_datasets.models import Clip, ClipState, Dataset
from replab_datasets.records import Split
from replab_datasets.services import importing
from replab_datasets.services.clips import accept_labels, move_clips, set_state
from replab_datasets.services.importing import import_into, preview_import
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.tables import COUNTIX, COUNTIX_TEST, KINETICS, REPCOUNT, load, marked, pose_layout, write
from tests.support.videos import write_bar_coded

NEW_WORK = marked(start=[1], end=[30])


def rows(dataset):
    return list(dataset.clips.order_by("pk").values())


def labels_of(dataset, name):
    return dataset.clips.get(name=name).accepted_labels


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "train.csv", REPCOUNT)


def test_importing_twice_changes_nothing(dataset, tmp_path):
    first, before = load(dataset, pose_layout(tmp_path)), rows(dataset)
    second = load(dataset, tmp_path)
    assert (first.new, first.key_poses, first.clips) == (5, 3, {"train": 2, "test": 2})
    assert (second.new, second.changed, second.unchanged) == (0, 0, 5)
    assert rows(dataset) == before
    assert [row["state"] for row in before] == ["accepted", "accepted", "todo", "accepted", "accepted"]


def test_a_preview_says_what_the_import_then_does_and_changes_nothing(dataset, table):
    table.write_text(REPCOUNT.replace("pull_up", "burpee"))
    preview = preview_import(dataset, read(table))
    assert (rows(dataset), dataset.actions.count(), preview.new_actions) == ([], 10, ["burpee"])
    assert load(dataset, table) == preview


def test_an_import_that_fails_midway_leaves_not_even_the_dataset(db, table, monkeypatch):
    def fail(*arguments, **options):
        raise OSError("disk full")

    monkeypatch.setattr(importing, "_describe", fail)
    with pytest.raises(OSError, match="disk full"):
        import_into("new", read(table))
    assert (Dataset.objects.count(), Clip.objects.count()) == (0, 0)


def test_a_file_that_is_no_video_stops_the_import(dataset, tmp_path):
    write(pose_layout(tmp_path) / "video/train/a.mp4", "just text")
    with pytest.raises(UserError, match=r"^a\.mp4"):
        load(dataset, tmp_path)
    assert rows(dataset) == []


def test_labels_ids_and_videos_can_come_one_after_another(dataset, table, tmp_path, run_jobs):
    load(dataset, table)
    load(dataset, pose_layout(tmp_path / "poses"))
    ids = load(
        dataset, write(tmp_path / "ids/map.csv", "vid,rename\n-aaaaaaaaaa,a\n#NAME?,b\nzzzzzzzzzzz,other\n")
    )
    (tmp_path / "video/train").mkdir(parents=True)
    write_bar_coded(tmp_path / "video/train/a.mp4", 45)
    assert (ids.changed, load(dataset, tmp_path).changed) == (1, 1)
    clip = dataset.clips.get(name="a.mp4")
    assert clip.accepted_labels == Labels((4, 14), (9, 19), ((3, 20), (20, 41)), 2)
    assert (clip.youtube_id, bool(clip.video), dataset.clips.get(name="b.mp4").source) == (
        "-aaaaaaaaaa",
        True,
        None,
    )


def test_a_table_of_ids_that_names_no_clip_says_so(dataset, tmp_path):
    with pytest.raises(UserError, match="Import their labels first"):
        load(dataset, write(tmp_path / "map.csv", "vid,rename\naaaaaaaaaaa,a\n"))


def test_a_persons_work_is_overwritten_only_when_that_is_asked_for(dataset, table):
    load(dataset, table)
    accept_labels(dataset.clips.get(name="a.mp4"), NEW_WORK)
    table.write_text(REPCOUNT + "2,squat,new.mp4,4,,,,\n")
    with pytest.raises(Conflict, match=r"a\.mp4 \(count or cycles\)"):
        load(dataset, table)
    assert dataset.clips.count() == 2
    assert load(dataset, table, OnConflict.KEEP).conflicting == 1
    assert (dataset.clips.count(), labels_of(dataset, "a.mp4")) == (3, NEW_WORK)
    load(dataset, table, OnConflict.REPLACE)
    assert labels_of(dataset, "a.mp4") == Labels(cycles=((3, 20), (20, 41)), stated_count=2)


@pytest.mark.parametrize("state", [ClipState.DRAFT, ClipState.SUBMITTED, ClipState.REJECTED])
def test_a_clip_that_someone_is_working_on_gets_no_labels_unasked(dataset, table, state):
    set_state(dataset.clips.create(name="a.mp4"), state)
    with pytest.raises(Conflict, match="worked on"):
        load(dataset, table)
    load(dataset, table, OnConflict.KEEP)
    assert dataset.clips.values_list("state", "labels").get(name="a.mp4") == (state, None)


def test_work_done_after_the_preview_is_not_replaced_with_the_rest(dataset, table):
    load(dataset, table)
    accept_labels(dataset.clips.get(name="a.mp4"), NEW_WORK)
    seen = preview_import(dataset, read(table)).conflicts_hash
    accept_labels(dataset.clips.get(name="b.mp4"), NEW_WORK)
    with pytest.raises(Conflict, match="changed since the preview"):
        import_into(dataset, read(table), on_conflict=OnConflict.REPLACE, conflicts_seen=seen)
    assert labels_of(dataset, "b.mp4") == NEW_WORK


def test_a_clip_that_was_moved_to_another_split_is_not_brought_back_as_a_twin(dataset, table):
    load(dataset, table)
    move_clips(dataset, [(dataset.clips.get(name="a.mp4").pk, Split.TEST)])
    again = load(dataset, table)
    assert (again.new, again.unchanged) == (0, 2)
    assert "another split" in again.notes[0]
    both = load(dataset, write(table.with_name("test.csv"), REPCOUNT).parent)
    assert (both.new, load(dataset, table.parent).unchanged) == (2, 4)


def test_a_countix_count_never_reaches_a_clip_that_shows_more(dataset, tmp_path):
    path = write(tmp_path / "countix_train.csv", COUNTIX)
    load(dataset, path, span="whole")
    again = load(dataset, path)
    assert (again.unchanged, {row["count"] for row in rows(dataset)}) == (2, {None})
    assert "keep the span they have" in again.notes[0]


def test_a_kinetics_table_later_gives_test_clips_their_class_and_changes_none(dataset, tmp_path):
    load(dataset, write(tmp_path / "a/countix_test.csv", COUNTIX_TEST))
    assert load(dataset, write(tmp_path / "kinetics.csv", KINETICS)).changed == 1
    assert load(dataset, write(tmp_path / "kinetics.csv", KINETICS.replace("squat", "lunge"))).changed == 0
    assert (dataset.clips.get().action.name, dataset.actions.count()) == ("squat", 10)


@needs_shared_data
def test_all_of_countix_takes_a_few_queries_and_the_preset_a_part_of_it(
    dataset, django_assert_max_num_queries
):
    fitness = load(dataset, SHARED_DATA / "countix", preset="fitness")
    assert len(fitness.actions) == 8
    assert fitness.new_actions == []
    with django_assert_max_num_queries(70):
        everything = load(dataset, SHARED_DATA / "countix")
    assert (everything.unchanged, dataset.clips.count()) == (fitness.new, 8611)
