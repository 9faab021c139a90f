"""Someone's own folder of videos, with a spreadsheet of who is in each."""

import shutil

import cv2
import numpy as np
import pytest

from replab import load_release
from replab_core.errors import Conflict, UserError
from replab_datasets.formats.fields import clean_fields
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.reader import read_together
from replab_datasets.formats.writing.writer import FORMATS
from replab_datasets.labels import Labels
from replab_datasets.models import ClipState
from replab_datasets.records import ClipRecord, Source, Split
from replab_datasets.services.audits import audit_dataset
from replab_datasets.services.clips import move_clips
from replab_datasets.services.importing import import_into
from replab_datasets.services.releases import cut_release
from replab_datasets.services.splitting import split_anew
from tests.support.tables import add, exported, load, videos, write, zipped
from tests.support.videos import FORMS, draw_bar_code, write_bar_coded

PEOPLE = "File_Name,Person,Age\nsquat/1.mp4,Ana,031\nsquat/2.mp4,Ben,\nHammering nails/1.mp4,Ana,031\n"


def listed(dataset):
    return sorted(dataset.clips.values_list("split", "action__name", "name", "fields"), key=str)


@pytest.fixture
def study(tmp_path):
    write(tmp_path / "study/metadata.csv", PEOPLE)
    return videos(tmp_path / "study", "squat/1.mp4", "squat/2.mp4", "Hammering nails/1.mp4")


@pytest.mark.parametrize("packed", [lambda folder: folder, zipped], ids=["folder", "archive"])
def test_folders_give_actions_and_the_spreadsheet_gives_fields(dataset, study, packed):
    report = load(dataset, packed(study))
    assert listed(dataset) == [
        ("train", "hammering_nails", "1.mp4", {"age": "031", "person": "Ana"}),
        ("train", "squat", "1.mp4", {"age": "031", "person": "Ana"}),
        ("train", "squat", "2.mp4", {"person": "Ben"}),
    ]
    assert (report.videos, report.field_names, report.notes) == (3, ["age", "person"], [])
    assert {clip.state for clip in dataset.clips.all()} == {ClipState.TODO}
    assert (dataset.credit, dataset.official_split) == ("", False)


def test_a_split_comes_from_a_folder_then_from_the_spreadsheet_then_from_the_option(dataset, tmp_path):
    videos(tmp_path, "test/squat/a.mp4", "squat/val/b.mp4", "weight training/c.mp4", "squat/d.mp4")
    write(tmp_path / "test/metadata.csv", "file_name,person\nsquat/a.mp4,Ana\n")
    write(tmp_path / "people.csv", "video;split;name\nd;Training;Dee\n")
    load(dataset, tmp_path, split="valid")
    assert listed(dataset) == [
        ("test", "squat", "a.mp4", {"person": "Ana"}),
        ("train", "squat", "d.mp4", {"name_field": "Dee"}),
        ("valid", "squat", "b.mp4", {}),
        ("valid", "weight_training", "c.mp4", {}),
    ]


def test_a_grown_folder_adds_its_new_videos_and_mixes_up_no_namesakes(dataset, study):
    load(dataset, study)
    move_clips(dataset, [(dataset.clips.get(name="1.mp4", action__name="squat").pk, Split.TEST)])
    before = list(dataset.clips.order_by("pk").values())
    (study / "Burpee").mkdir()
    write_bar_coded(study / "Burpee/1.mp4", 30)
    report = load(dataset, study)
    assert (report.new, report.changed, report.unchanged) == (1, 0, 3)
    assert list(dataset.clips.order_by("pk").values())[:3] == before
    write_bar_coded(study / "squat/2.mp4", 31)
    with pytest.raises(Conflict, match=r"2\.mp4 \(video\)"):
        load(dataset, study)


def test_a_spreadsheet_can_come_later_and_a_name_that_fits_no_clip_is_told(dataset, study, tmp_path):
    table = shutil.move(study / "metadata.csv", tmp_path / "people.csv")
    load(dataset, study)
    write(table, PEOPLE + "lunge/2.mp4,Cy,\n")
    report = load(dataset, table)
    assert (report.new, report.changed) == (0, 3)
    assert report.notes == ["Names that fit no clip, left out (1): lunge/2.mp4."]
    assert listed(dataset)[2] == ("train", "squat", "2.mp4", {"person": "Ben"})
    with pytest.raises(Conflict, match=r"2\.mp4 \(person\)"):
        load(dataset, write(table, PEOPLE.replace("Ben", "Cy")))


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("file_name,person\n1.mp4,Ana\n", "row 2: 1.mp4 could be any of 2 clips"),
        ("file_name,person\n2.mp4,Ana\nsquat/2.mp4,Ben\n", "row 3 gives squat/2.mp4 the person Ben, .* Ana"),
        ("file_name,Person,person\n2.mp4,Ana,Ben\n", "two columns called person"),
        ("who,what\nAna,2.mp4\n", "metadata.csv is not a known table"),
    ],
)
def test_an_unclear_spreadsheet_stops_the_import(dataset, study, table, problem):
    write(study / "metadata.csv", table)
    with pytest.raises(UserError, match=problem):
        load(dataset, study)


def test_a_camcorders_file_and_a_folder_of_frames_are_videos(dataset, tmp_path):
    (tmp_path / "squat/frames").mkdir(parents=True)
    write_bar_coded(tmp_path / "squat/00001.MTS", 10, FORMS["mts"])
    for number in range(5):
        cv2.imwrite(str(tmp_path / f"squat/frames/{number}.png"), draw_bar_code(number))
    assert (load(dataset, tmp_path).videos, load(dataset, tmp_path).unchanged) == (2, 2)
    assert [row[1:3] for row in listed(dataset)] == [("squat", "00001.MTS"), ("squat", "frames")]


def test_pose_files_may_have_any_shape_that_is_read_elsewhere(dataset, tmp_path):
    write(tmp_path / "test.csv", "type,name,count\nsquat,a.mp4,1\nsquat,b.mp4,1\n")
    (tmp_path / "test_poses").mkdir()
    scaled = np.random.default_rng(0).random((20, 33, 3), np.float32)
    scaled = (scaled - scaled.min(1, keepdims=True)) / np.ptp(scaled, axis=1, keepdims=True)
    np.save(tmp_path / "test_poses/a.npy", np.hstack([scaled.reshape(20, 99), np.full((20, 5), 90)]))
    np.savez(tmp_path / "test_poses/b.npz", poses=scaled.reshape(20, 99))
    for clip in load_release(tmp_path):
        np.testing.assert_allclose(clip.poses.landmarks, scaled)


@pytest.mark.parametrize(
    "table", ["type,name\nsquat,a\n", "type,name,count,L1,L2\nsquat,a,,,\n", "name,action\na,squat\n"]
)
def test_a_row_with_no_labels_makes_a_clip_that_is_still_to_label(dataset, tmp_path, table):
    load(dataset, write(tmp_path / "train.csv", table))
    assert dataset.clips.values_list("action__name", "state", "labels").get() == ("squat", "todo", None)


def test_videos_and_a_table_that_are_named_apart_are_one_import(db, study, tmp_path):
    table = write(
        tmp_path / "reps.csv", "name,action,start_frame,end_frame\n1,squat,0,4\n1,hammering nails,2,6\n"
    )
    dataset, _ = import_into("new", read_together([Entry.at(table), Entry.at(study)]))
    labelled = {clip.action.name: clip.accepted_labels.cycles for clip in dataset.clips.filter(name="1.mp4")}
    assert labelled == {"squat": ((0, 4),), "hammering_nails": ((2, 6),)}


@pytest.mark.parametrize("format_name", FORMATS)
def test_fields_come_back_from_every_format(dataset, tmp_path, format_name):
    people = [{"person": "=Ana", "day": "2024-01-05"}, {"person": "Ben"}, {}]
    labels = Labels((2,), (5,), ((0, 9),))
    spans = [Source("a" * 11, (at, 9.0), None, (at, 9.0), 1) for at in (1.0, 2.0, 3.0)]
    add(
        dataset,
        *(
            ClipRecord(Split.TRAIN, "a.mp4", at, "squat", labels, spans[at], fields=fields)
            for at, fields in enumerate(people)
        ),
    )
    exported(dataset, format_name, tmp_path)
    clips = load_release(tmp_path)
    assert sorted((clip.fields for clip in clips), key=len, reverse=True) == people
    assert {(clip.split, clip.action, clip.count) for clip in clips} == {("train", "squat", 1)}


@pytest.mark.parametrize("format_name", ["repcount", "repetitions"])
@pytest.mark.parametrize("fields", [{"start": "9:00"}, {"start_frame": "3", "end_frame": "5"}], ids=" ".join)
def test_fields_that_are_named_like_columns_of_marks_come_back(dataset, tmp_path, format_name, fields):
    add(dataset, ClipRecord(Split.TRAIN, "a.mp4", 0, "squat", Labels(cycles=((0, 9),)), fields=fields))
    exported(dataset, format_name, tmp_path)
    (clip,) = load_release(tmp_path)
    assert (clip.fields, clip.cycles) == (fields, ((0, 9),))


@pytest.mark.parametrize("name", ["file_name", "File Name", "file-name", "pose 1"])
def test_no_field_is_spelled_like_a_column_that_exports_add(name):
    with pytest.raises(UserError, match="every clip has already"):
        clean_fields({name: "x"})


@pytest.fixture
def five_people(dataset):
    clips = [
        ClipRecord(
            Split.TRAIN, f"{person}_{action}", 0, action, Labels(stated_count=3), fields={"person": name}
        )
        for person in ("Ana", "Ben", "Cy", "Dee", "Eve")
        for action, name in (("squat", person), ("lunge", person.upper()), ("push_up", person))
    ]
    add(dataset, *clips, ClipRecord(Split.TRAIN, "nobody knows", 0, "squat", Labels(stated_count=3)))
    return dataset


@pytest.mark.parametrize("seed", range(4))
def test_a_split_by_person_puts_nobody_in_two_splits(five_people, seed):
    sizes = split_anew(five_people, test=0.2, valid=0.2, seed=seed, by="Person")
    places = {(clip.name.split("_")[0], clip.split) for clip in five_people.clips.all()}
    assert (sizes, len(places)) == ({"train": 10, "valid": 3, "test": 3}, 6)
    assert ("nobody knows", "train") in places


def test_the_audit_and_the_release_hold_a_dataset_to_the_field_that_it_was_split_by(five_people):
    with pytest.raises(UserError, match=r"has the field age\. Its fields: person"):
        split_anew(five_people, by="age")
    split_anew(five_people, by="person")
    assert cut_release(five_people).number == 1
    stray = five_people.clips.filter(split="train", name__endswith="lunge").first()
    move_clips(five_people, [(stray.pk, Split.TEST)])
    findings = audit_dataset(five_people, with_model=False).findings
    assert [(each["code"], each["clip"]) for each in findings] == [("field-in-two-splits", stray.name)]
    with pytest.raises(UserError, match=f"split by person.*{stray.fields['person']}"):
        cut_release(five_people)
