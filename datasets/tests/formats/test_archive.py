import io
import struct
import tarfile
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

from replab_core.errors import UserError
from replab_datasets.formats.reading import archive
from replab_datasets.formats.reading.reader import read
from tests.support.tables import REPCOUNT, pose_layout, write, zipped


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "deep/scratch").mkdir(parents=True)
    return tmp_path / "deep/scratch"


def test_a_zip_and_a_tar_read_like_their_folder(tmp_path):
    folder = pose_layout(tmp_path / "release")
    with tarfile.open(tmp_path / "release.tar.gz", "w:gz") as tar:
        tar.add(folder, "./release")
    for path in (zipped(folder), tmp_path / "release.tar.gz"):
        clips = read(path).collection.clips
        assert [clip.labels for clip in clips] == [clip.labels for clip in read(folder).collection.clips]
        assert len(clips[3].poses()) == 30


@pytest.mark.parametrize("name", ["../../out.csv", "..\\..\\out.csv", "a/../../../out.csv", "{root}/out.csv"])
def test_no_path_leads_out_of_an_archive(tmp_path, scratch, name):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as file:
        file.writestr("train.csv", REPCOUNT)
        file.writestr(name.format(root=tmp_path), "x")
    with pytest.raises(UserError, match=r"^in\.zip holds .* leads out"):
        read(tmp_path / "in.zip", scratch=scratch)
    assert list(tmp_path.rglob("*.csv")) == []


def test_a_link_in_an_archive_is_refused(tmp_path):
    link = tarfile.TarInfo("train.csv")
    link.type, link.linkname = tarfile.SYMTYPE, str(write(tmp_path / "private/train.csv", REPCOUNT))
    with tarfile.open(tmp_path / "in.tar", "w") as tar:
        tar.addfile(link, io.BytesIO())
    with pytest.raises(UserError, match="is a link"):
        read(tmp_path / "in.tar")


def test_an_archive_that_grows_past_the_limit_is_refused_before_it_is_unpacked(
    tmp_path, scratch, monkeypatch
):
    monkeypatch.setattr(archive, "ALWAYS_ALLOWED_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("train.csv", bytes(2**23))
    with pytest.raises(UserError, match="unpacks to more than"):
        read(tmp_path / "in.zip", scratch=scratch)
    assert list(scratch.iterdir()) == []


def test_a_cut_off_archive_is_named(tmp_path):
    path = zipped(pose_layout(tmp_path / "release"))
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(UserError, match=r"^release\.zip could not be unpacked"):
        read(path)


@pytest.mark.parametrize(
    ("mode", "name", "damaged_at"), [("w", "in.tar", 1024 + 148), ("w:gz", "in.tgz", -6)]
)
def test_a_tar_with_a_damaged_header_or_checksum_is_not_read_in_part(tmp_path, mode, name, damaged_at):
    with tarfile.open(tmp_path / name, mode, format=tarfile.USTAR_FORMAT) as tar:
        for split in ("train", "test"):
            tar.add(write(tmp_path / f"{split}.csv", REPCOUNT), f"{split}.csv")
    assert read(tmp_path / name).rows_by_split() == {"train": 2, "test": 2}
    content = bytearray((tmp_path / name).read_bytes())
    content[damaged_at] ^= 1
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match="could not be unpacked"):
        read(tmp_path / name)


def test_a_matlab_file_that_crashes_its_parser_gives_a_message(tmp_path):
    path = tmp_path / "train.mat"
    savemat(path, {"label": {"temporal_bound": np.array([[1], [5]], np.int64)}})
    numbers_tag = struct.pack("<II", 12, 16)
    path.write_bytes(path.read_bytes().replace(numbers_tag, struct.pack("<II", 0, 16)))
    with pytest.raises(UserError, match=r"^train\.mat is not a MATLAB file"):
        read(path)


def test_a_pickle_is_never_loaded(tmp_path):
    folder = pose_layout(tmp_path / "release")
    np.save(folder / "test_poses/c.npy", np.array([{"a": 1}], object), allow_pickle=True)
    with pytest.raises(UserError, match=r"^release/test_poses/c\.npy is not a readable"):
        read(folder)


def test_a_name_in_a_table_reaches_no_file_outside_its_folder(tmp_path):
    folder = pose_layout(tmp_path / "release")
    (folder / "video/test").mkdir(parents=True)
    np.save(tmp_path / "private.npy", np.ones((5, 99)))
    write(
        folder / "annotation/test.csv",
        ",type,name,count\n0,squat,../../private.npy,3\n1,squat,../../../private.npy,3\n",
    )
    assert [(clip.poses, clip.video) for clip in read(folder).collection.clips[-2:]] == [(None, None)] * 2
