import csv
import hashlib
import json
import time

import cv2
import mlcroissant
import numpy as np
import pandas as pd
import pytest

from replab import load_release
from replab_core.errors import UserError
from replab_datasets.actions import ActionSpec
from replab_datasets.formats.reading.reader import read
from replab_datasets.formats.writing.writer import FORMATS
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, FileRef, Source, Split
from replab_datasets.services.datasets import save_action
from replab_datasets.services.exports import export_release
from replab_datasets.services.releases import cut_release
from tests.support.tables import add, exported, files_of, marked, poses
from tests.support.videos import read_bar_code, write_bar_coded

POSE_FORMATS = {"countix-fitness-pose": 8, "repcount-pose": 8, "ucfrep-pose": 5}
WORK = marked(pose1=[3, 23, 43], pose2=[13, 33], start=[3, 23], end=[43])


def source(letter):
    return Source(f"-{letter * 10}", (1.5, 9.0), (0.0, 10.0), (1.5, 9.0), 2)


@pytest.fixture
def lab(dataset):
    add(
        dataset,
        ClipRecord(Split.TRAIN, "a.mp4", 0, "squat", WORK, source("a"), poses=poses(1)),
        ClipRecord(Split.TRAIN, "b.mp4", 0, "bench_press", WORK, source("b"), poses=poses(2)),
        ClipRecord(Split.VALID, "c.mp4", 0, "squat", WORK, source("c"), poses=poses(3)),
        ClipRecord(Split.TEST, "d.mov", 0, "squat", WORK, source("d"), poses=poses(4)),
        ClipRecord(Split.TEST, "e.mp4", 0, "bench_press", Labels(stated_count=5)),
    )
    return dataset


def load_as_published(root):
    """The pose layout as its description has it, with none of RepLab's code."""
    actions = pd.read_csv(root / "all_action.csv")
    assert list(actions.columns[1:]) == ["action", "label"]
    assert list(actions["label"]) == list(range(len(actions)))
    train, test = (pd.read_csv(root / "annotation" / name) for name in ("pose_train.csv", "test.csv"))
    assert (list(train.columns[1:4]), list(test.columns[1:5])) == (
        ["type", "name", "L1"],
        ["type", "name", "count", "L1"],
    )
    marks = {row["name"]: row.iloc[3:].dropna().astype(int).tolist() for _, row in train.iterrows()}
    assert all(len(frames) % 2 == 0 for frames in marks.values())
    key_poses = pd.read_csv(root / "annotation_pose/train.csv", header=None)
    assert key_poses.shape[1] == 101
    assert key_poses[0].str.fullmatch(r"train/[^/]+/salient[12]/[^/]+/\d+\.jpg").all()
    assert {*key_poses[1], *train["type"], *test["type"]} <= {*actions["action"]}
    sequences = {
        name: np.load(root / "test_poses" / f"{name.rsplit('.', 1)[0]}.npy") for name in test["name"]
    }
    assert all(array.dtype == np.float32 and array.shape[1] == 99 for array in sequences.values())
    return list(actions["action"]), marks, key_poses, test, sequences


@pytest.mark.parametrize("format_name", POSE_FORMATS)
def test_a_reader_of_the_published_layout_loads_each_pose_format(lab, tmp_path, format_name):
    exported(lab, format_name, tmp_path)
    actions, marks, key_poses, test, sequences = load_as_published(tmp_path)
    assert len(actions) == POSE_FORMATS[format_name]
    assert marks == {"a.mp4": [3, 13, 23, 33], "b.mp4": [3, 13, 23, 33]}
    assert key_poses[0][3].endswith("/salient2/a.mp4/3.jpg")
    np.testing.assert_array_equal(key_poses.iloc[3, 2:].astype(np.float32), poses(1)().landmarks[13].ravel())
    assert (test["count"].tolist(), test.iloc[0, 4:].tolist()) == ([2, 5], [3, 23, 23, 43])
    scaled = sequences["d.mov"].reshape(-1, 33, 3)
    assert (scaled.min(axis=1) == 0).all() and (scaled.max(axis=1) == 1).all()
    # PoseRAC's own way to a test clip's poses.
    assert [len(np.load(tmp_path / "test_poses" / name.replace("mp4", "npy"))) for name in test["name"]] == [
        60,
        0,
    ]


@pytest.mark.parametrize("format_name", FORMATS)
def test_an_export_repeats_byte_for_byte_and_its_checksums_and_croissant_hold(
    lab, tmp_path, format_name, monkeypatch
):
    release = cut_release(lab)
    for suffix in ("", ".zip"):
        export_release(release, format_name, tmp_path / f"one{suffix}")
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: 2e9)
        later.setattr(time, "asctime", lambda: "another day")
        for suffix in ("", ".zip"):
            export_release(release, format_name, tmp_path / f"two{suffix}")
    files = files_of(tmp_path / "one")
    assert files == files_of(tmp_path / "two")
    assert (tmp_path / "one.zip").read_bytes() == (tmp_path / "two.zip").read_bytes()
    listed = dict(line.split("  ")[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    described = mlcroissant.Dataset(tmp_path / "one/croissant.json")
    assert (described.metadata.issues.errors, described.metadata.issues.warnings) == (set(), set())
    for records in described.metadata.record_sets:
        assert list(described.records(records.uuid))
    assert load_release(tmp_path / "one.zip")[0].action in ("squat", "bench_press")


def test_what_a_format_cannot_hold_is_listed_in_the_manifest_and_told(lab, tmp_path):
    add(lab, ClipRecord(Split.TRAIN, "f.mp4", 0, "lunge", WORK))
    written = exported(lab, "repcount-pose", tmp_path / "listed")
    manifest = json.loads((tmp_path / "listed/manifest.json").read_text())
    left_out = {entry["what"]: entry["clips"] for entry in manifest["left_out"]}
    assert left_out["Clips of lunge left out, since the format lacks that action"] == ["train/f.mp4"]
    assert left_out["Pose marks without a partner left out of pose_train.csv"] == [
        "train/a.mp4",
        "train/b.mp4",
    ]
    assert left_out["Pose marks left out"] == ["valid/c.mp4", "test/d.mov"]
    *notes, advice = written.notes
    assert [note.split(" (")[0] for note in notes] == list(left_out)
    assert "point its config at the all_action.csv" in advice
    assert (written.clips, exported(lab, "repcount-pose", tmp_path / "all", all_actions=True).clips) == (5, 6)
    assert load_as_published(tmp_path / "all")[0][-1] == "lunge"


def test_an_export_that_would_be_empty_or_overwrite_is_refused_and_leaves_nothing(dataset, tmp_path):
    add(dataset, ClipRecord(Split.TRAIN, "a.mp4", 0, "squat", WORK))
    for target in ("out", "out.zip"):
        with pytest.raises(UserError, match="can hold no clip"):
            exported(dataset, "countix", tmp_path / target)
    assert list(tmp_path.iterdir()) == []
    exported(dataset, "repcount", tmp_path)
    with pytest.raises(UserError, match="overwrites nothing"):
        exported(dataset, "replab", tmp_path)


@pytest.mark.parametrize("format_name", FORMATS)
def test_users_names_stay_inside_the_export_and_start_no_formula(dataset, tmp_path, format_name):
    save_action(dataset, ActionSpec("a", spellings=("=HYPERLINK(1)",)))
    names = ["../../x.mp4", "=1+1.mp4", "@x\n.mp4", "a/b.mp4", "a\\b.mp4", "-x.mp4"]
    for split in (Split.TRAIN, Split.TEST):
        add(
            dataset,
            *(
                ClipRecord(
                    split,
                    name,
                    0,
                    "a",
                    WORK,
                    source(split[1]),
                    poses=poses(len(split) * 9 + n),
                    spelling="=HYPERLINK(1)",
                )
                for n, name in enumerate(names)
            ),
        )
    root = tmp_path / "deep/down/out"
    exported(dataset, format_name, root, all_actions=True)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {
        root / name for name in files_of(root)
    }
    cells = {cell for table in root.rglob("*.csv") for row in csv.reader(table.open()) for cell in row}
    ids = {"-rrrrrrrrrr", "-eeeeeeeeee"} if format_name == "countix" else set()
    assert {cell for cell in cells if cell.startswith(("=", "+", "-", "@"))} == ids
    assert len(load_release(root)) == 12


def test_videos_and_key_frames_come_only_on_request_and_show_the_marked_frames(dataset, tmp_path):
    video = write_bar_coded(tmp_path / "a.mp4", 45)
    add(dataset, ClipRecord(Split.TRAIN, "a.mp4", 0, "squat", WORK, video=FileRef(lambda: video)))
    exported(dataset, "countix-fitness-pose", tmp_path / "plain")
    assert not [name for name in files_of(tmp_path / "plain") if name.endswith((".mp4", ".jpg"))]
    exported(dataset, "countix-fitness-pose", tmp_path / "full", videos=True, key_frames=True)
    assert (tmp_path / "full/video/train/a.mp4").read_bytes() == video.read_bytes()
    shown = {
        f"{path.parts[-3]}/{path.name}": read_bar_code(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))
        for path in (tmp_path / "full/extracted/train/squat").rglob("*.jpg")
    }
    assert shown == {
        "salient1/0.jpg": 3,
        "salient1/1.jpg": 23,
        "salient1/2.jpg": 43,
        "salient2/3.jpg": 13,
        "salient2/4.jpg": 33,
    }
    exported(dataset, "replab", tmp_path / "own", videos=True)
    assert read(tmp_path / "own").collection.clips[0].video.path().read_bytes() == video.read_bytes()


def test_a_persons_count_replaces_countixs_only_for_the_same_span(dataset, tmp_path):
    whole = Source("w" * 11, None, (0.0, 10.0), (1.5, 9.0), 2)
    nine = Labels(stated_count=9)
    add(
        dataset,
        ClipRecord(Split.TRAIN, "a", 0, "sit_up", nine, source("a")),
        ClipRecord(Split.TRAIN, "b", 0, "sit_up", nine, whole),
    )
    exported(dataset, "countix", tmp_path)
    assert (tmp_path / "countix_train.csv").read_text().splitlines()[1:] == [
        "-aaaaaaaaaa,situp,0,10,1.500000,9.000000,9",
        "wwwwwwwwwww,situp,0,10,1.500000,9.000000,2",
    ]
