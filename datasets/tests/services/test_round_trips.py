"""Import, release and export, and then compare with what went in."""

import io
import json
import tempfile
import zipfile
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from scipy.io import loadmat

from replab_core.errors import UserError
from replab_datasets.actions import STANDARD_ACTIONS, ActionSpec
from replab_datasets.formats.reading.reader import read
from replab_datasets.labels import Labels, Mark, MarkKind, Origin
from replab_datasets.records import ClipRecord, Collection, Source, Split
from replab_datasets.services.datasets import create_dataset, describe_dataset
from replab_datasets.services.exports import export_release
from replab_datasets.services.importing import import_into
from replab_datasets.services.releases import cut_release, draft_release, open_release
from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.registry import get_method
from replab_vision.pose.sequence import KeyPoses, PoseSequence, PoseSpace
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.tables import exported, import_collection, load, pose_layout

ACTIONS = (replace(STANDARD_ACTIONS[5], pose1="Our own words"), ActionSpec("Wall sit", "Up", "Down", ("ws",)))
NUMBERS = count()

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
frames = st.integers(0, 10**6)
frame_lists = st.lists(frames, max_size=4).map(tuple)
marks = st.builds(Mark, st.sampled_from(MarkKind), frames, st.sampled_from(Origin), texts, texts)
cycles = st.lists(st.tuples(frames, frames), max_size=3).map(tuple)
labels = st.builds(
    Labels, frame_lists, frame_lists, cycles, st.none() | frames, st.lists(marks, max_size=3).map(tuple)
)
spans = st.none() | st.tuples(st.floats(0, 99), st.floats(100, 999))
sources = st.builds(
    Source, st.from_regex(r"[A-Za-z0-9_-]{11}", fullmatch=True), spans, spans, spans, st.none() | frames
)


@st.composite
def sequences(draw):
    length, random = draw(st.integers(0, 4)), np.random.default_rng(draw(frames))
    landmarks = random.normal(size=(length, 33, 3)).astype(np.float32)
    landmarks[random.random(length) < 0.3] = np.nan
    extras = (
        (random.random((length, 33), np.float32), random.random(length))
        if draw(st.booleans())
        else (None, None)
    )
    sequence = PoseSequence(landmarks, draw(st.sampled_from(PoseSpace)), *extras, draw(texts))
    return lambda: sequence


@st.composite
def key_poses(draw):
    random = np.random.default_rng(draw(frames))
    poses = KeyPoses(
        random.random((3, 33, 3), np.float32), random.integers(1, 3, 3, np.uint8), random.integers(99, size=3)
    )
    return lambda: poses


clips = st.builds(
    ClipRecord,
    split=st.sampled_from(Split),
    name=st.sampled_from(["a.mp4", "A.mp4"]) | texts.filter(bool),
    occurrence=st.integers(0, 2),
    action=st.sampled_from(["", *(action.name for action in ACTIONS)]),
    labels=labels,
    source=st.none() | sources,
    video=st.none(),
    poses=st.none() | sequences(),
    key_poses=st.none() | key_poses(),
    spelling=texts,
    fields=st.dictionaries(st.sampled_from(["person", "größe"]), st.sampled_from(["Ana", "007", "=1"])),
)


def values(collection):
    def content(load):
        return load and load().to_bytes()

    return {
        (replace(clip, poses=None, key_poses=None), content(clip.poses), content(clip.key_poses))
        for clip in collection.clips
    }


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    st.lists(clips, min_size=1, max_size=4, unique_by=lambda clip: (clip.split, clip.name, clip.occurrence)),
    texts,
    st.booleans(),
)
def test_the_replab_format_loses_nothing(db, records, credit, synthetic):
    original = Collection(ACTIONS, tuple(records), synthetic)
    dataset = create_dataset(f"first-{next(NUMBERS)}", actions=ACTIONS)
    import_collection(dataset, original)
    describe_dataset(dataset, credit=credit, licence="CC0")
    assume(not draft_release(dataset).obstacle)
    first = cut_release(dataset)
    with tempfile.TemporaryDirectory() as folder:
        assert export_release(first, "replab", Path(folder, "out.zip")).notes == []
        second = cut_release(import_into(f"second-{next(NUMBERS)}", read(Path(folder, "out.zip")))[0])
    assert values(open_release(second)) == values(original)
    assert second.sha256 == first.sha256


@pytest.mark.parametrize(
    ("file", "old", "new", "problem"),
    [
        ("clips.jsonl", '"pose1":[4', '"pose1":["4"', "line 1: '4' is not a whole number"),
        ("clips.jsonl", '"name":"b.mp4"', '"name":"a.mp4"', "line 2: an earlier line"),
        ("clips.jsonl", '"split":"test",', "", "line 4: 'split' is missing"),
        ("clips.jsonl", '"poses":""', '"poses":"../manifest"', "lacks poses/../manifest"),
        ("manifest.json", '"schema_version": 1', '"schema_version": 2', "its schema is version 2"),
    ],
)
def test_a_damaged_replab_export_is_refused_with_the_place(dataset, tmp_path, file, old, new, problem):
    load(dataset, pose_layout(tmp_path / "in"))
    exported(dataset, "replab", tmp_path / "out")
    path = tmp_path / "out" / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match=problem):
        read(tmp_path / "out")


def test_a_pose_file_with_one_wrong_bit_is_refused(dataset, tmp_path):
    load(dataset, pose_layout(tmp_path / "in"))
    exported(dataset, "replab", tmp_path / "out")
    path = max((tmp_path / "out/poses").iterdir(), key=lambda path: path.stat().st_size)
    content = bytearray(path.read_bytes())
    content[1000] ^= 1
    path.write_bytes(content)
    with pytest.raises(UserError, match="it is damaged"):
        import_into("again", read(tmp_path / "out"))


def test_a_synthetic_dataset_stays_marked_through_a_published_format(demo, tmp_path):
    exported(demo, "repcount-pose", tmp_path)
    assert import_into("again", read(tmp_path))[0].synthetic
    assert "synthetic" in json.loads((tmp_path / "croissant.json").read_text())["keywords"]


def score_after_training(release, method_name, **chosen):
    method, collection = get_method(method_name), open_release(release)
    training = [clip for clip in collection.clips if clip.split is not Split.TEST]
    weights = method.train(training, method.settings_type(**chosen), Context())
    model = method.load(weights, Context())
    inputs = [ClipInput(clip.poses()) for clip in collection.clips if clip.split is Split.TEST]
    counts = [model.predict(each).blind.count for each in inputs[::8] if method.can_use(each)]
    return {name: tensor.tobytes() for name, tensor in weights.tensors.items()}, counts


@needs_shared_data
def test_training_on_an_exported_and_reimported_release_gives_the_same_model_and_counts(dataset, tmp_path):
    load(dataset, SHARED_DATA / "countix-fitness-pose")
    first = cut_release(dataset)
    export_release(first, "countix-fitness-pose", tmp_path)
    second = cut_release(import_into("again", read(tmp_path))[0])
    before, after = (score_after_training(release, "poserac", epochs=1) for release in (first, second))
    assert before[0] and before[1]
    assert after == before


def table_rows(path, first_column):
    table = pd.read_csv(path).iloc[:, first_column:]
    cells = (
        [(title, cell) for title, cell in zip(table, row, strict=True) if not pd.isna(cell)]
        for row in table.to_numpy()
    )
    return sorted(
        cells, key=lambda row: str([float(cell) if isinstance(cell, int) else cell for _, cell in row])
    )


@needs_shared_data
@pytest.mark.parametrize(("name", "first_column", "rows"), [("repcount", 1, 1041), ("countix", 0, 8611)])
def test_every_published_row_comes_back_with_the_same_values(dataset, tmp_path, name, first_column, rows):
    load(dataset, SHARED_DATA / name)
    assert exported(dataset, name, tmp_path).notes == []
    published = {path.name: table_rows(path, first_column) for path in (SHARED_DATA / name).glob("*.csv")}
    assert {path.name: table_rows(path, first_column) for path in tmp_path.glob("*.csv")} == published
    assert sum(map(len, published.values())) == rows


@needs_shared_data
def test_every_ucfrep_clip_comes_back_with_the_same_values(dataset, tmp_path):
    def fields(file):
        label = loadmat(file)["label"]
        return {field: label[field][0, 0].tolist() for field in label.dtype.names}

    path = SHARED_DATA / "ucfrep/ucf526_annotations.zip"
    assert load(dataset, path).clips == {"train": 421, "test": 105}
    exported(dataset, "ucfrep", tmp_path / "out")
    with zipfile.ZipFile(path) as archive:
        published = {
            name: fields(io.BytesIO(archive.read(name))) for name in archive.namelist() if ".mat" in name
        }
    ours = {str(file.relative_to(tmp_path / "out")): fields(file) for file in tmp_path.rglob("*.mat")}
    assert [name for name in published if ours[name] != published[name]] == []
    assert len(ours) == 526
    assert exported(dataset, "ucfrep-pose", tmp_path / "pose").clips == 96 + 23


@needs_shared_data
def test_countix_fitness_pose_comes_back_with_its_key_poses_and_sequences(dataset, tmp_path):
    published = SHARED_DATA / "countix-fitness-pose"
    load(dataset, published)
    exported(dataset, "countix-fitness-pose", tmp_path)
    tables = (
        pd.read_csv(root / "annotation_pose/train.csv", header=None, index_col=0)
        for root in (tmp_path, published)
    )
    pd.testing.assert_frame_equal(*(table.sort_index() for table in tables), check_exact=True)
    assert table_rows(tmp_path / "annotation/test.csv", 1) == table_rows(published / "annotation/test.csv", 1)
    for file in (published / "test_poses").iterdir():
        np.testing.assert_array_equal(
            np.load(tmp_path / "test_poses" / file.name).ravel(), np.load(file).ravel()
        )
    assert read(tmp_path).rows_by_split() == {"train": 388, "test": 85}
