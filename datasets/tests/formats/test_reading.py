import numpy as np
import pytest
from scipy.io import savemat

from replab_core.errors import UserError
from replab_datasets.actions import ActionSpec
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.imported import ReadOptions
from replab_datasets.formats.reading.reader import read, read_together
from replab_datasets.labels import Labels, Mark, MarkKind
from replab_datasets.records import Source, Split
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.tables import COUNTIX, COUNTIX_TEST, KINETICS, REPCOUNT, pose_layout, write


def test_the_pose_layout_gives_marks_key_poses_and_sequences(tmp_path):
    imported = read(pose_layout(tmp_path))
    a, b, loose, c, d = imported.collection.clips
    assert imported.rows_by_split() == {"train": 2, "test": 2}
    assert (a.labels, b.labels, b.action) == (Labels((4, 14), (9, 19)), Labels((2, 11), (6,)), "pull_up")
    assert (a.key_poses().salient.tolist(), a.key_poses().numbers.tolist()) == ([1, 2], [0, 2])
    assert a.key_poses().landmarks[0, 1].tolist() == [0.75, 1.0, 1.25]
    assert (loose.labels, len(loose.key_poses())) == (None, 1)
    assert (c.labels.count, len(c.poses()), len(d.poses())) == (3, 30, 0)
    assert [note.rsplit(": ")[1] for note in imported.notes] == ["b.mp4.", "loose.mp4.", "d.npy."]


def test_a_clips_pose_marks_and_cycles_come_together_from_two_tables(tmp_path):
    write(pose_layout(tmp_path) / "annotation/video_train.csv", REPCOUNT)
    assert read(tmp_path).collection.clips[0].labels == Labels((4, 14), (9, 19), ((3, 20), (20, 41)), 2)


def test_an_empty_cell_shifts_no_later_mark(tmp_path):
    path = write(tmp_path / "train.csv", "type,name,count,L1,L2,L3,L4\nsquat,a,1,3,,20,41\n")
    lone = (Mark(MarkKind.START, 3),)
    assert read(path).collection.clips[0].labels == Labels(cycles=((20, 41),), stated_count=1, credits=lone)


def test_a_table_whose_split_nothing_says_is_not_guessed(tmp_path):
    path = write(tmp_path / "labels.csv", REPCOUNT)
    with pytest.raises(UserError, match="which split"):
        read(path)
    assert read(path, ReadOptions(split=Split.TEST)).rows_by_split() == {"test": 2}


def test_a_chosen_split_never_merges_tables_that_name_their_own(tmp_path):
    for name in ("train.csv", "more.csv"):
        write(tmp_path / name, REPCOUNT)
    chosen = ReadOptions(split=Split.TEST)
    assert read(tmp_path, chosen).rows_by_split() == {"train": 2, "test": 2}
    assert read(tmp_path / "train.csv", chosen).rows_by_split() == {"test": 2}


def test_marks_that_could_be_poses_or_cycles_are_not_guessed(tmp_path):
    with pytest.raises(UserError, match="could be salient poses or cycles"):
        read(write(tmp_path / "my-pose/train.csv", "type,name,L1,L2\nsquat,a,1,5\n").parent)


def test_a_datasets_own_spellings_go_first_and_an_unknown_one_becomes_an_action(tmp_path):
    path = write(tmp_path / "train.csv", REPCOUNT.replace("pull_up", "Wall Sit (held)"))
    collection = read(path, ReadOptions([ActionSpec("knee_bend", spellings=("squant",))])).collection
    assert [(clip.action, clip.spelling) for clip in collection.clips] == [
        ("knee_bend", "squant"),
        ("wall_sit_held", "Wall Sit (held)"),
    ]


def test_an_action_is_one_action_however_its_letters_are_encoded(tmp_path):
    spellings = ["fle\u0301xion", "Fl\xe9xion", "ｓｑｕａｔ", "बैठक सीधी"]
    path = write(tmp_path / "train.csv", "type,name,count\n" + "".join(f"{text},a,1\n" for text in spellings))
    assert [clip.action for clip in read(path).collection.clips] == [
        "fl\xe9xion",
        "fl\xe9xion",
        "squat",
        "बैठक_सीधी",
    ]


def test_a_point_that_may_part_thousands_of_seconds_is_not_guessed(tmp_path):
    with pytest.raises(UserError, match=r"row 2, column time_start: “1\.200” could be 1200 or 1\.2"):
        read(write(tmp_path / "kinetics.csv", KINETICS.replace(",30,", ",1.200,").replace(",", ";")))


def test_a_countix_count_holds_for_the_repetition_span_alone(tmp_path):
    path = write(tmp_path / "countix_train.csv", COUNTIX)
    clips = {
        span: read(path, ReadOptions.chosen((), span=span)).collection.clips[0]
        for span in ("repetition", "kinetics", "whole")
    }
    assert clips["repetition"].source == Source("-aaaaaaaaaa", (11.5, 19.25), (10, 20), (11.5, 19.25), 4)
    assert clips["repetition"].labels.count == 4
    assert (clips["kinetics"].source.span, clips["kinetics"].labels) == ((10, 20), None)
    assert (clips["whole"].source.span, clips["whole"].labels) == (None, None)


def test_the_fitness_preset_takes_test_classes_from_a_kinetics_table(tmp_path):
    tables = {"countix_train.csv": COUNTIX, "countix_test.csv": COUNTIX_TEST, "kinetics_val.csv": KINETICS}
    entries = [Entry.at(write(tmp_path / name, text)) for name, text in tables.items()]
    fitness = ReadOptions.chosen((), preset="fitness")
    assert [clip.action for clip in read_together(entries, fitness).collection.clips] == ["pull_up", "squat"]
    without = read_together(entries[:2], fitness)
    assert without.rows_by_split() == {"train": 1}
    assert any("no class, left out" in note for note in without.notes)


def test_an_id_that_a_spreadsheet_destroyed_stops_a_countix_import(tmp_path):
    with pytest.raises(UserError, match=r"row 2, column video_id: .* took it for a formula"):
        read(write(tmp_path / "train.csv", COUNTIX.replace("-aaaaaaaaaa", "#NAME?")))


def test_ucfrep_counts_from_1_and_its_val_is_the_test_set(tmp_path):
    (tmp_path / "val").mkdir()
    bounds = np.array([[1], [130], [255]], np.uint8)
    savemat(tmp_path / "val/v_BodyWeightSquats_g01_c01.mat", {"label": {"temporal_bound": bounds}})
    (clip,) = read(tmp_path).collection.clips
    assert (clip.split, clip.name, clip.action) == ("test", "v_BodyWeightSquats_g01_c01.avi", "squat")
    assert (clip.labels.cycles, clip.labels.count) == (((0, 129), (129, 254)), 2)
    write(tmp_path / "val/v_Rowing_g01_c01.mat", "not MATLAB")
    with pytest.raises(UserError, match=r"val/v_Rowing_g01_c01\.mat is not a MATLAB file"):
        read(tmp_path)


def test_a_folder_with_no_dataset_or_several_is_refused(tmp_path):
    with pytest.raises(UserError, match="holds no dataset"):
        read(tmp_path)
    for name in ("one", "two"):
        write(tmp_path / name / "train.csv", REPCOUNT)
    with pytest.raises(UserError, match="holds several datasets"):
        read(tmp_path)


def test_one_broken_table_stops_a_folders_import(tmp_path):
    write(pose_layout(tmp_path) / "annotation/valid.csv", "what,is,this\n")
    with pytest.raises(UserError, match=r"annotation/valid\.csv is not a known table"):
        read(tmp_path)


@needs_shared_data
def test_countix_fitness_pose_is_read_whole():
    imported = read(SHARED_DATA / "countix-fitness-pose")
    clips = imported.collection.clips
    assert imported.rows_by_split() == {"train": 388, "test": 85}
    assert sum(len(clip.key_poses()) for clip in clips if clip.key_poses) == 3812
    assert (len(imported.without_row), sum(not len(clip.poses()) for clip in clips if clip.poses)) == (2, 9)
    assert "Countix-Fitness-pose" in imported.about.credit
