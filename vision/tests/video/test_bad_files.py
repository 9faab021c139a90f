import random

import av
import numpy as np
import pytest

from replab_vision.video import limits
from replab_vision.video.errors import BadVideo
from replab_vision.video.prepare import prepare_video
from replab_vision.video.probe import probe
from replab_vision.video.reader import read_frames
from tests.support.videos import FORMS, Form, numbers_in, write_bar_coded, write_pictures

CONTAINERS = {
    "mp4": Form(),
    "mp4 with its index first": Form(fast_start=True),
    "mkv": Form(".mkv"),
    "webm": Form(".webm", "libvpx-vp9"),
    "avi": Form(".avi", "mpeg4"),
    "avi of key frames": Form(".avi", "mpeg4", key_every=1),
}


TELL_OF_A_CUT = CONTAINERS | {name: FORMS[name] for name in ("ts", "mts", "flv", "h264 in flv", "ogv")}


@pytest.mark.parametrize("form", TELL_OF_A_CUT.values(), ids=TELL_OF_A_CUT)
@pytest.mark.parametrize("share", [0.3, 0.7, 0.995])
def test_a_cut_off_file_is_refused_at_once(tmp_path, form, share):
    video = write_bar_coded(tmp_path / "stored", 90, form)
    video.write_bytes(video.read_bytes()[: int(video.stat().st_size * share) | 1])
    with pytest.raises(BadVideo, match=r"^mine\.mp4 is cut off"):
        probe(video, "mine.mp4")


@pytest.mark.parametrize("form", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("filler", [bytes, random.Random(0).randbytes], ids=["zeros", "noise"])
@pytest.mark.parametrize("lost", [(0.4, 0.55), (0.6, 1)], ids=["middle", "end"])
def test_a_damaged_file_is_an_error_and_never_a_shorter_clip(tmp_path, form, filler, lost):
    video = write_bar_coded(tmp_path / "stored", 300, form)
    data = bytearray(video.read_bytes())
    start, end = (int(len(data) * share) for share in lost)
    data[start:end] = filler(end - start)
    video.write_bytes(data)
    with pytest.raises(BadVideo, match=r"^mine\.mp4 "):
        list(read_frames(video, "mine.mp4"))


def test_preparing_a_damaged_file_leaves_nothing(tmp_path):
    video = write_bar_coded(tmp_path / "a.mp4", 90, Form(fast_start=True))
    video.write_bytes(video.read_bytes()[:-3000] + bytes(3000))
    with pytest.raises(BadVideo, match=r"a\.mp4 is damaged"):
        prepare_video(video, tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


def test_what_a_phone_appends_to_a_file_is_no_damage(tmp_path):
    video = write_bar_coded(tmp_path / "a.mp4", 10)
    video.write_bytes(video.read_bytes() + b"a trailer that is no box")
    assert numbers_in(video) == list(range(10))


@pytest.mark.parametrize("form", [CONTAINERS["webm"], CONTAINERS["avi"]], ids=["webm", "avi"])
def test_a_live_recording_that_states_no_size_is_read(tmp_path, form):
    class Pipe:
        def __init__(self, file):
            self.write = file.write

    with (tmp_path / "live").open("wb") as file:
        write_bar_coded(Pipe(file), 70, form)
    assert numbers_in(tmp_path / "live") == list(range(70))


@pytest.mark.parametrize("name", ["b-frames", "hevc", "vp9 in mp4", "av1", "mpeg-4"])
def test_a_copy_that_was_cut_between_key_frames_starts_where_it_can(tmp_path, name):
    whole = write_bar_coded(tmp_path / "whole", 70, FORMS[name])
    with av.open(whole) as source, av.open(tmp_path / "cut.mp4", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0], opaque=True)
        for packet in [packet for packet in source.demux() if packet.size][10:]:
            packet.stream = stream
            target.mux(packet)
    assert numbers_in(tmp_path / "cut.mp4")[-40:] == list(range(30, 70))


def test_a_name_is_never_taken_for_an_address_or_a_pattern(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    video = write_bar_coded(tmp_path / "concat:übung %03d.mp4", 3)
    assert numbers_in(video.relative_to(tmp_path)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "is empty"),
        ("a.mp4", b"type,name,count\n" * 100, "is not a readable video"),
        ("a.mp4", b"ffconcat version 1.0\nfile real.mp4\n", "is not a readable video"),
        (
            "a.m3u8",
            b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n",
            "is not a read",
        ),
        ("a.pgm", b"P5 32 32 255\n" + bytes(1024), "is not a readable video"),
    ],
)
def test_only_real_containers_are_opened(tmp_path, name, content, cause):
    write_bar_coded(tmp_path / "real.mp4", 3)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadVideo, match=f"^{name} {cause}"):
        probe(tmp_path / name)


@pytest.mark.parametrize("form", CONTAINERS.values(), ids=CONTAINERS)
def test_tags_that_are_not_utf8_do_no_harm(tmp_path, form):
    video = write_bar_coded(tmp_path / "a", 3, form)
    # The muxer names itself in a tag, as an old camera does in its own code page.
    assert b"Lavf" in video.read_bytes()
    video.write_bytes(video.read_bytes().replace(b"Lavf", "Café".encode("latin-1")))
    assert numbers_in(video) == [0, 1, 2]


def test_sound_alone_is_no_video(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*stream.encode(silence), *stream.encode(None)])
    with pytest.raises(BadVideo, match="has no video track"):
        probe(tmp_path / "a.mp4")


def test_a_file_past_a_limit_is_refused_with_the_limit(tmp_path):
    with (tmp_path / "large").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    write_bar_coded(tmp_path / "wide", 1, Form(size=(8208, 16)))
    black = np.zeros((108, 192, 3), np.uint8)
    write_pictures(tmp_path / "long", [black] * 3, [0, 3700, 7400], Form(".mkv", rate=1))
    for name, limit in {"large": "16 GB", "wide": "8192 × 4320", "long": "120 minutes"}.items():
        with pytest.raises(BadVideo, match=f"^{name} .*limit.*{limit}"):
            probe(tmp_path / name)


def test_a_file_that_does_not_state_its_length_is_stopped_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FRAMES", 5)
    with pytest.raises(BadVideo, match="limit of 5 frames"):
        list(read_frames(write_bar_coded(tmp_path / "a", 10, FORMS["av1 in webm"])))


def test_a_video_that_lasts_a_ten_thousandth_of_a_second_is_prepared(tmp_path):
    prepared = prepare_video(write_bar_coded(tmp_path / "a.mp4", 10, Form(rate=90_000)), tmp_path / "out")
    assert numbers_in(prepared.proxy) == list(range(10))
