import gc
import pickle
import tempfile
from operator import attrgetter

import numpy as np
import pytest
from torch.utils.data import DataLoader

import replab
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, FileRef, Split
from tests.support import ROOT
from tests.support.tables import add, exported, poses
from tests.support.videos import FORMS, read_bar_code, write_bar_coded

LABELS = Labels(pose1=(2, 20), pose2=(11, 29), cycles=((2, 20), (20, 38)))
CLIPS = {"turned.mov": "turned 270", "late.mkv": "late start in mkv", "no ending": "variable rate in webm"}


@pytest.fixture
def export(dataset, tmp_path):
    for number, (name, form) in enumerate(CLIPS.items()):
        video = write_bar_coded(tmp_path / f"{number}{FORMS[form].suffix}", 40, FORMS[form])
        files = {"video": FileRef(lambda video=video: video), "poses": poses(number, 40)}
        add(
            dataset,
            ClipRecord(Split.TEST if number else Split.TRAIN, name, action="squat", labels=LABELS, **files),
        )

    def write(target, format_name="replab"):
        exported(dataset, format_name, tmp_path / target, videos=True)
        return tmp_path / target

    return write


@pytest.mark.parametrize("target", ["folder", "archive.zip"])
@pytest.mark.parametrize("format_name", ["replab", "repcount"])
def test_clips_have_their_labels_and_upright_exact_frames(export, target, format_name):
    release = replab.load_release(export(target, format_name))
    assert {clip.name: clip.video.suffix for clip in release} == {
        "turned.mov": ".mov",
        "late.mkv": ".mkv",
        "no ending": ".mkv",
    }
    for clip in release:
        assert (clip.action, clip.count, clip.cycles) == ("squat", 2, LABELS.cycles)
        frames = clip.frames
        assert list(map(read_bar_code, frames)) == list(range(len(frames))) == list(range(40))
        assert [read_bar_code(frames[number]) for number in (30, 31, 31, 4, -1)] == [30, 31, 31, 4, 39]
        assert list(map(read_bar_code, frames[np.array([29, 11, 29])] + frames[38:])) == [29, 11, 29, 38, 39]
        for outside in (40, -41):
            with pytest.raises(IndexError, match=f"no frame {outside}"):
                frames[outside]
        assert read_bar_code(frames[39]) == 39


def test_a_split_is_chosen_by_name(export):
    folder = export("folder")
    (clip,) = replab.load_release(folder, split="train")
    np.testing.assert_array_equal(clip.poses.landmarks, poses(0, 40)().landmarks)
    assert (clip.pose1, clip.pose2) == (LABELS.pose1, LABELS.pose2)
    assert len(replab.load_release(folder, split="val")) == 0
    with pytest.raises(replab.UserError, match="no split “tset”"):
        replab.load_release(folder, split="tset")


def test_videos_are_unpacked_when_asked_for_and_removed_with_the_release(export, tmp_path, monkeypatch):
    archive, scratch = export("archive.zip"), tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    release = replab.load_release(archive)

    def unpacked():
        return [path for path in scratch.glob("*/videos/*") if path.stat().st_size]

    assert unpacked() == []
    video = pickle.loads(pickle.dumps(release[0])).video
    gc.collect()
    assert unpacked() == [video]
    del release
    gc.collect()
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_it_works_in_a_data_loader_with_workers(export, start_method):
    release = replab.load_release(export("archive.zip"))
    options = {"batch_size": None, "num_workers": 2, "multiprocessing_context": start_method}
    read_by_workers = list(DataLoader(release, collate_fn=attrgetter("name", "poses", "frames"), **options))
    assert [(name, len(poses), read_bar_code(frames[7])) for name, poses, frames in read_by_workers] == [
        (clip.name, 40, 7) for clip in release
    ]


def test_an_export_of_the_released_version_loads():
    release = replab.load_release(ROOT / "tests" / "released" / "a07e27c" / "export.zip", "test")
    assert [len(clip.frames) for clip in release] == [len(clip.poses) for clip in release]
    assert len(release) == 6
