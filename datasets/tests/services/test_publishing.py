"""Exports for people outside the team, and what a release may say of a published set."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from markdown_it import MarkdownIt

from replab import load_release
from replab_core.errors import UserError
from replab_datasets import storage
from replab_datasets.formats.published_sets import PUBLISHED_SETS, recognise
from replab_datasets.formats.reading.merging import OnConflict
from replab_datasets.formats.releases.card import markdown_text
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.formats.writing.exporting import ExportOptions
from replab_datasets.formats.writing.names import exported_names
from replab_datasets.labels import Labels
from replab_datasets.models import ClipState
from replab_datasets.records import ClipRecord, FileRef, Source, Split
from replab_datasets.services.clips import accept_labels, set_state
from replab_datasets.services.datasets import describe_dataset
from replab_datasets.services.exports import export_release
from replab_datasets.services.releases import cut_release, open_release
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.fingerprints import published_clips
from tests.support.tables import (
    COUNTIX,
    REPCOUNT,
    add,
    exported,
    files_of,
    load,
    marked,
    pose_layout,
    poses,
    videos,
    write,
)

WORK = marked(pose1=[3], pose2=[8], start=[0, 9], end=[19])
LOAD_FROM_HUB = """
import json, sys, datasets
loaded = [datasets.load_dataset(folder) for folder in sys.argv[1:]]
print(json.dumps([{split: list(rows) for split, rows in each.items()} for each in loaded]))
"""


def test_datasets_loads_the_huggingface_export_with_and_without_videos(dataset, tmp_path):
    videos(tmp_path, "a.mp4", "b.mp4", "c.mp4")
    a, b, c = (FileRef(lambda name=name: tmp_path / f"{name}.mp4") for name in "abc")
    add(
        dataset,
        ClipRecord(
            Split.TRAIN, "a [1].mp4", 0, "squat", WORK, video=a, fields={"day": "2024-01-05", "id": "007"}
        ),
        ClipRecord(Split.TRAIN, "no video", 0, "", Labels(stated_count=1)),
        ClipRecord(Split.VALID, "__b", 0, "squat", Labels(stated_count=2), video=b),
        ClipRecord(Split.TEST, "a [1].mp4", 0, "lunge", Labels(stated_count=0), video=c),
    )
    describe_dataset(dataset, description="Ours\n---\nlicense: mit", credit="The lab", licence="CC BY 4.0")
    folders = [tmp_path / "plain", tmp_path / "full"]
    for folder in folders:
        exported(dataset, "huggingface", folder, videos=folder.name == "full")
    # From the checkout, `datasets` would be our own folder of that name.
    settings = {"PYTHONPATH": "", "HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", LOAD_FROM_HUB, *folders]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    plain, full = json.loads(done.stdout)
    shown = {row["name"] + split: row.pop("video") for split, rows in full.items() for row in rows}
    assert plain == full
    assert {split: [row["count"] for row in rows] for split, rows in plain.items()} == {
        "train": [2, 1],
        "validation": [2],
        "test": [0],
    }
    marks = {"cycles": [[0, 9], [9, 19]], "pose1": [3], "pose2": [8]}
    fields = {"day": "2024-01-05", "id": "007"}
    assert plain["train"][0] == {"name": "a [1].mp4", "action": "squat", "count": 2, **marks, **fields}
    assert shown["no videotrain"] is None
    assert Path(shown["__bvalidation"]["path"]).read_bytes() == b.path().read_bytes()
    assert load_release(folders[1], "test")[0].video.read_bytes() == c.path().read_bytes()
    header = yaml.safe_load((folders[0] / "README.md").read_text().split("---\n")[1])
    citation = yaml.safe_load((folders[0] / "CITATION.cff").read_text())
    assert (header["license"], citation["license"], citation["authors"]) == (
        "cc-by-4.0",
        "CC-BY-4.0",
        [{"name": "The lab"}],
    )
    assert b'"ada"' not in b"".join(files_of(folders[0]).values())


@pytest.mark.parametrize(
    "text",
    ["Title\n=====", "Title\n ---", "- a\n+ b", "1. a\n2) b", "a\n\n    code", "<b>*a*</b> [x](y)", "3.5 m"],
)
def test_a_description_stays_text_in_a_card(text):
    tokens = MarkdownIt().parse(markdown_text(text))
    assert {token.type for token in tokens} == {"paragraph_open", "inline", "paragraph_close"}
    shown = [child.content or " " for token in tokens for child in token.children or ()]
    assert "".join(shown).replace(" ", "") == "".join(text.split())


def test_an_export_for_entrants_is_the_same_whatever_the_test_labels_are(dataset, tmp_path):
    source = Source("a" * 11, None, (0.0, 10.0), (1.0, 9.0), 2)
    add(
        dataset,
        ClipRecord(Split.TRAIN, "a.mp4", 0, "squat", WORK, poses=poses(1), fields={"person": "Ana"}),
        ClipRecord(Split.TEST, "b.mp4", 0, "squat", WORK, source, poses=poses(2)),
    )
    first = cut_release(dataset)
    hidden = dataset.clips.get(split="test")
    accept_labels(hidden, Labels(pose1=(1, 2, 3), stated_count=77))
    dataset.clips.filter(pk=hidden.pk).update(
        action=dataset.actions.get(name="lunge"),
        fields={"total": "77"},
        source=hidden.source | {"repetition_count": 77, "repetition_span": [2, 3]},
    )
    second = cut_release(dataset)
    second.number, second.created_at = first.number, first.created_at
    for name, release in (("one", first), ("two", second)):
        export_release(release, "replab", tmp_path / f"{name}.zip", ExportOptions(for_entrants=True))
    assert (tmp_path / "one.zip").read_bytes() == (tmp_path / "two.zip").read_bytes()
    training, test = load_release(tmp_path / "two.zip")
    assert (training.count, training.fields, {mark.by for mark in training.labels.credits}) == (2, {}, {""})
    assert (test.count, test.action, len(test.poses), test.source.youtube_id) == (None, "", 60, "a" * 11)


def test_an_export_lists_the_withdrawn_clips(demo, tmp_path):
    release = cut_release(demo)
    release.withdrawn = [{"split": "test", "name": "gone.mp4", "occurrence": 0}]
    (note,) = export_release(release, "replab", tmp_path).notes
    assert note.startswith("Clips withdrawn") and note.endswith("(1): test/gone.mp4.")
    assert note in (tmp_path / "README.md").read_text()


def test_quvas_layout_holds_the_ends_of_cycles_and_comes_back(dataset, tmp_path):
    videos(tmp_path / "in/videos", "a.mp4")
    (tmp_path / "in/annotations").mkdir()
    np.save(tmp_path / "in/annotations/a.npy", np.array([4, 9]))
    load(dataset, tmp_path / "in")
    assert dataset.clips.get(split="test").accepted_labels.cycles == ((0, 4), (4, 9))
    add(dataset, ClipRecord(Split.TRAIN, "a.mp4", 0, "squat", Labels(cycles=((2, 5), (7, 8)))))
    notes = exported(dataset, "quva", tmp_path / "out", videos=True).notes
    assert notes[0].startswith("Pauses before and between cycles left out")
    train, test = load_release(tmp_path / "out")
    assert (train.action, train.cycles, test.cycles) == ("squat", ((0, 5), (5, 8)), ((0, 4), (4, 9)))
    assert test.video.read_bytes() == (tmp_path / "in/videos/a.mp4").read_bytes()
    np.save(tmp_path / "in/annotations/a.npy", np.array([9, 4.5]))
    with pytest.raises(UserError, match=r"annotations/a\.npy is not a NumPy array of rising frame numbers"):
        load(dataset, tmp_path / "in")


def test_an_export_without_key_poses_says_that_it_cannot_train_poserac(dataset, tmp_path):
    add(dataset, ClipRecord(Split.TRAIN, "a.mp4", 0, "squat", WORK))
    assert "cannot train PoseRAC" in exported(dataset, "repcount-pose", tmp_path).notes[-1]


def test_entries_can_use_any_name_that_an_export_gave():
    clips = [StoredClip(Split.TEST, "-a.mp4"), StoredClip(Split.TEST, "-a.mp4", 1)]
    assert exported_names(clips) == [{"-a.mp4", "_-a.mp4"}, {"-a.mp4", "_-a.mp4", "_-a_2.mp4"}]


@pytest.mark.parametrize(
    "corrected", [marked(pose1=[5], pose2=[9]), Labels((4,), (9,))], ids=["moved", "deleted"]
)
def test_corrected_pose_marks_replace_imported_key_poses_for_good(dataset, tmp_path, corrected):
    videos(pose_layout(tmp_path / "in"), "video/train/a.mp4")
    load(dataset, tmp_path / "in")
    dataset.clips.filter(name="a.mp4").update(poses=storage.put_bytes(poses()().to_bytes()))
    assert open_release(cut_release(dataset)).clips[0].key_poses
    accept_labels(dataset.clips.get(name="a.mp4"), corrected)
    load(dataset, tmp_path / "in", OnConflict.KEEP)
    assert open_release(cut_release(dataset)).clips[0].key_poses is None
    exported(dataset, "countix-fitness-pose", tmp_path / "out")
    expected = poses()().landmarks[[*corrected.pose1, *corrected.pose2]]
    np.testing.assert_array_equal(load_release(tmp_path / "out")[0].key_poses.landmarks, expected)


def test_someones_own_table_earns_no_credit_and_no_official_split(dataset, tmp_path):
    write(tmp_path / "train.csv", REPCOUNT.replace("a.mp4", "stu1_10.mp4"))
    write(tmp_path / "countix_train.csv", COUNTIX)
    load(dataset, tmp_path)
    assert (dataset.credit, dataset.official_split) == ("", False)


@pytest.mark.parametrize("split", [Split.TRAIN, Split.VALID])
def test_a_test_clip_whose_video_a_method_learns_from_blocks_a_release(dataset, split):
    clip = ClipRecord(Split.TEST, "a.mp4", 0, "squat", WORK, Source("a" * 11))
    add(dataset, clip, replace(clip, split=split))
    describe_dataset(dataset, official_split=True)  # as an earlier version set it for any table
    with pytest.raises(UserError, match="share their source video"):
        cut_release(dataset)


@needs_shared_data
@pytest.mark.parametrize("published", PUBLISHED_SETS, ids=lambda published: published.key)
def test_each_published_set_is_known_by_its_rows_and_only_in_its_own_splits(published):
    clips = published_clips(published.key)
    assert (recognise(clips), recognise(clips[:30]), published.has_split(clips)) == (
        published,
        published,
        True,
    )
    assert not published.has_split([replace(clips[0], split=Split.VALID)])
    assert not published.has_split([ClipRecord(Split.TEST, "ours.mp4", labels=WORK)])


@needs_shared_data
def test_a_release_says_how_much_of_the_published_test_split_it_has(dataset, tmp_path):
    load(dataset, SHARED_DATA / "countix-fitness-pose")
    assert cut_release(dataset).summary["published"]["sentence"] == "85 of the published 165 test clips"
    rejected, reopened = dataset.clips.filter(split="test")[:2]
    set_state(rejected, ClipState.REJECTED)
    set_state(reopened, ClipState.DRAFT)
    exported(dataset, "replab", tmp_path)
    assert "83 of the published 165 test clips" in (tmp_path / "README.md").read_text()
