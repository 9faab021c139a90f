import shutil

import pytest

from replab_vision.video.damage import Damage
from replab_vision.video.errors import BadVideo, DamagedVideo
from replab_vision.video.listing import looks_like_video
from replab_vision.video.numbered import as_one_file
from replab_vision.video.probe import probe
from replab_vision.video.reader import read_frames
from tests.support.videos import numbers_in, read_bar_code, write_bar_coded, write_numbered

NAMES = ["{}.jpg", "cam2_{:05}.JPG", "2024-05-01 take {} of 1.png", "f{}.bmp", "{}.tif"]


@pytest.mark.parametrize("name", NAMES)
def test_numbered_pictures_give_the_same_frames_in_a_folder_a_zip_and_one_file(tmp_path, name):
    folder = write_numbered(tmp_path / "all" / "take 1", 12, name)
    for stray in ("notes.txt", "cover.jpg", f"._{name.format(1)}"):
        (folder / stray).write_text("no frame")
    shutil.make_archive(tmp_path / "take", "zip", tmp_path / "all")
    zipped = (tmp_path / "take.zip").rename(tmp_path / "stored")
    assert numbers_in(folder) == numbers_in(zipped) == list(range(12))
    assert (probe(folder).width, probe(zipped).seconds) == (192, 0.4)
    with as_one_file(folder, "take") as packed, as_one_file(zipped, "take") as again:
        assert numbers_in(packed) == list(range(12))
        assert packed.read_bytes() == again.read_bytes()
    assert not packed.exists()


def test_pictures_that_were_kept_at_a_step_have_no_gap(tmp_path):
    assert numbers_in(write_numbered(tmp_path, 12, "{}0.png")) == list(range(12))


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda file: file.unlink(), "the picture before frame7.jpg is missing"),
        (lambda file: file.write_text("no picture"), "frame6.jpg cannot be decoded"),
        (lambda file: file.write_text(""), "frame6.jpg cannot be decoded"),
    ],
)
def test_a_lost_picture_never_shifts_the_numbers_unnoticed(tmp_path, spoil, said):
    spoil(write_numbered(tmp_path) / "frame6.jpg")
    with pytest.raises(DamagedVideo, match=said):
        numbers_in(tmp_path)
    damage = Damage()
    shown = [read_bar_code(frame.rgb()) for frame in read_frames(tmp_path, damage=damage)]
    assert (shown, damage.places) == ([*range(5), *range(6, 12)], [5])


@pytest.mark.parametrize("names", [("left{}.jpg", "right{}.jpg"), ("cam1_{}.jpg", "cam2_{}.jpg")])
def test_two_series_in_one_folder_are_refused(tmp_path, names):
    for name in names:
        write_numbered(tmp_path, 3, name)
    with pytest.raises(BadVideo, match="more than one series"):
        probe(tmp_path)


def test_a_folder_of_videos_and_their_thumbnails_is_no_video(tmp_path):
    with pytest.raises(BadVideo, match="holds no numbered pictures"):
        probe(tmp_path)
    assert looks_like_video(write_numbered(tmp_path, 3, "clip{}.jpg"))
    assert looks_like_video(write_bar_coded(tmp_path / "clip1.mp4", 1))
    assert not looks_like_video(tmp_path)
