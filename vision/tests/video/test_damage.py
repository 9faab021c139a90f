import av
import pytest

from replab_vision.video.damage import Damage
from replab_vision.video.errors import BadVideo, DamagedVideo
from replab_vision.video.reader import read_frames
from replab_vision.video.repair import repair_video
from tests.support.videos import FORMS, Form, numbers_in, read_bar_code, write_bar_coded

CONTAINERS = {
    "mp4": Form(fast_start=True),
    "mkv": Form(".mkv"),
    "webm": Form(".webm", "libvpx-vp9"),
    "avi": Form(".avi", "mpeg4"),
    "flv": Form(".flv"),
    "wmv": FORMS["wmv"],
    "ts": Form(".ts", "mpeg2video"),
}


def read_all(video):
    damage = Damage()
    return [read_bar_code(frame.rgb()) for frame in read_frames(video, damage=damage)], damage


def packet_of(video, number):
    with av.open(video) as container:
        return bytes([packet for packet in container.demux() if packet.size][number])


@pytest.mark.parametrize("form", CONTAINERS.values(), ids=CONTAINERS)
def test_a_whole_file_has_no_damage(tmp_path, form):
    shown, damage = read_all(write_bar_coded(tmp_path / "a", 40, form))
    assert (shown, bool(damage), damage.describe("a")) == (list(range(40)), False, "")


@pytest.mark.parametrize("form", CONTAINERS.values(), ids=CONTAINERS)
def test_a_cut_off_file_is_read_as_far_as_it_goes(tmp_path, form):
    video = write_bar_coded(tmp_path / "a", 150, form)
    data = video.read_bytes()
    video.write_bytes(data[: data.rindex(packet_of(video, 90)[20:60]) + 250])
    with pytest.raises(DamagedVideo):
        numbers_in(video)
    shown, damage = read_all(video)
    assert shown[:85] == list(range(85))
    assert f"{len(shown)} frames could be read" in damage.describe("a")


def test_what_was_lost_is_told(tmp_path):
    video = write_bar_coded(tmp_path / "a", 150, CONTAINERS["mp4"])
    data = video.read_bytes()
    video.write_bytes(data[: data.index(packet_of(video, 90))])
    assert read_all(video)[1].describe("a.mp4") == (
        "a.mp4 is cut off or was never closed. 90 frames could be read, and about 2.0 s could not."
    )


def test_one_bad_packet_costs_only_the_frames_near_it_and_a_repaired_copy_is_whole(tmp_path):
    video = write_bar_coded(tmp_path / "a.mp4", 150)
    packet = packet_of(video, 60)
    video.write_bytes(video.read_bytes().replace(packet, b"\xff" * len(packet)))
    shown, damage = read_all(video)
    assert (shown[:60], shown[-60:], damage.places) == (list(range(60)), list(range(90, 150)), [60])
    assert repair_video(video, tmp_path / "repaired.mp4") == damage
    repaired = list(read_frames(tmp_path / "repaired.mp4"))
    assert len(repaired) == len(shown)
    assert (read_bar_code(repaired[-1].rgb()), repaired[-1].time) == (149, pytest.approx(149 / 30))


def test_a_hole_in_an_mkv_is_found(tmp_path):
    video = write_bar_coded(tmp_path / "a", 300, CONTAINERS["mkv"])
    data = bytearray(video.read_bytes())
    start = data.index(packet_of(video, 60)) - 10
    data[start : start + 20] = bytes(20)
    video.write_bytes(data)
    shown, damage = read_all(video)
    assert shown[-1] == 299
    assert damage.places == [pytest.approx(60, abs=1)]


def test_an_mp4_with_no_index_says_why_none_of_it_can_be_read(tmp_path):
    video = write_bar_coded(tmp_path / "a.mp4", 40)
    data = video.read_bytes()
    video.write_bytes(data[: data.index(b"moov") - 4])
    with pytest.raises(BadVideo, match="was never closed: it lacks the index"):
        read_all(video)


@pytest.mark.parametrize("name", ["ts", "mpeg-2 in ts", "hevc in ts"])
def test_a_recording_that_joined_a_stream_starts_at_its_first_key_frame(tmp_path, name):
    video = write_bar_coded(tmp_path / "a", 120, FORMS[name])
    data = video.read_bytes()
    video.write_bytes(data[len(data) // 188 // 3 * 188 :])
    shown = numbers_in(video)
    assert 50 < len(shown) < 90
    assert shown == list(range(120 - len(shown), 120))


def test_two_recordings_that_were_joined_play_on_without_a_pause(tmp_path):
    parts = [
        write_bar_coded(tmp_path / "a", 30, Form(".ts", start=start)).read_bytes() for start in (0, 20_000)
    ]
    (tmp_path / "joined").write_bytes(b"".join(parts))
    frames = list(read_frames(tmp_path / "joined", damage=Damage()))
    assert [frame.time for frame in frames] == pytest.approx([number / 30 for number in range(60)])
