import csv
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest

from replab_core.errors import UserError
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.video.cut import cut_spans
from replab_vision.video.prepare import PROXY_KEY_EVERY, prepare_video
from replab_vision.video.reader import read_frames
from replab_vision.video.stills import export_frames, proxy_frame
from replab_vision.video.thumbnails import MAX_TILES
from replab_vision.video.writer import VideoWriter
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.reference_poses import CLIPS
from tests.support.videos import (
    FORMS,
    RED,
    VARIABLE,
    Form,
    draw_bar_code,
    frame_times,
    numbers_in,
    read_bar_code,
    write_bar_coded,
)

COUNT = 40


def no_poses(count):
    return PoseSequence(np.full((count, 33, 3), np.nan, np.float32), PoseSpace.PIXELS)


def decode_jpeg(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_proxy_export_and_poses_share_one_numbering_in_every_form(tmp_path, form):
    video = write_bar_coded(tmp_path / "stored", COUNT, form)
    prepared = prepare_video(video, tmp_path / "out", poses=no_poses(COUNT))

    assert (prepared.frame_count, prepared.width, prepared.height) == (COUNT, *form.size)
    assert prepared.poses.timestamps == pytest.approx(frame_times(COUNT, form), abs=1e-3)
    # Not our reader: this is what any player makes of the proxy.
    with av.open(prepared.proxy) as proxy:
        shown = [(frame.time, frame.to_ndarray(format="rgb24")) for frame in proxy.decode(video=0)]
    assert [read_bar_code(rgb) for _, rgb in shown] == list(range(COUNT))
    assert [time for time, _ in shown] == pytest.approx(np.arange(COUNT) / prepared.rate, abs=1e-6)
    exported = {number: decode_jpeg(jpeg) for number, jpeg in export_frames(video, range(COUNT))}
    assert [read_bar_code(exported[number]) for number in range(COUNT)] == list(range(COUNT))
    assert exported[0].shape[1::-1] == form.size
    for picture in (shown[0][1], exported[0]):
        assert picture[-10, 10] == pytest.approx(RED, abs=10 if form.codec == "gif" else 5)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_pose_networks_are_shown_the_upright_picture_in_every_form(tmp_path, form):
    *_, frame = read_frames(write_bar_coded(tmp_path / "stored", 6, form))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    upright = cv2.warpAffine(frame.stored_rgba(), frame.geometry.to_stored[:2], form.size, flags=flags)[
        ..., :3
    ]
    assert read_bar_code(upright) == 5
    assert np.abs(upright.astype(int) - frame.rgb()).mean() < 4


def test_a_proxy_is_small_starts_at_once_and_has_a_key_frame_near_every_frame(tmp_path):
    video = write_bar_coded(tmp_path / "tall.mp4", 20, Form(size=(720, 1280), b_frames=2))
    prepared = prepare_video(video, tmp_path, poses=no_poses(20))
    data = prepared.proxy.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(prepared.proxy) as proxy:
        packets = [packet for packet in proxy.demux() if packet.size]
        context = proxy.streams.video[0].codec_context
        assert (context.width, context.height) == (540, 960)
    assert all(packet.pts == packet.dts for packet in packets)
    keys = [index for index, packet in enumerate(packets) if packet.is_keyframe]
    assert np.diff([*keys, 20]).max() <= PROXY_KEY_EVERY
    assert [read_bar_code(proxy_frame(prepared.proxy, n, 720, 1280).rgb()) for n in range(20)] == [*range(20)]


def test_the_sprite_sheet_stays_bounded_and_each_tile_shows_its_frame(tmp_path):
    video = write_bar_coded(tmp_path / "long.mp4", 1100, Form(size=(96, 54)))
    prepared = prepare_video(video, tmp_path, poses=no_poses(1100))
    sheet, pixels = prepared.sheet, decode_jpeg(prepared.thumbnails.read_bytes())
    width, height = sheet["tile_width"], sheet["tile_height"]
    corners = (divmod(tile, sheet["columns"]) for tile in range(sheet["count"]))
    tiles = [pixels[row * height :, column * width :][:height, :width] for row, column in corners]
    assert len(tiles) <= MAX_TILES
    assert list(map(read_bar_code, tiles)) == list(range(0, 1100, sheet["step"]))
    assert read_bar_code(decode_jpeg(prepared.poster.read_bytes())) == pytest.approx(550, abs=1)


def test_a_video_of_one_frame_is_prepared(tmp_path):
    prepared = prepare_video(write_bar_coded(tmp_path / "still.mp4", 1), tmp_path)
    assert (prepared.frame_count, len(prepared.poses), numbers_in(prepared.proxy)) == (1, 1, [0])


def test_a_video_that_states_no_length_is_not_shown_as_done_after_its_first_second(tmp_path):
    video, shares = write_bar_coded(tmp_path / "a.h264", COUNT, FORMS["raw h264"]), []
    prepare_video(video, tmp_path, poses=no_poses(COUNT), progress=lambda share, step: shares.append(share))
    assert shares == [0] * COUNT


def test_poses_of_another_length_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"a\.mp4 has 10 frames, and its poses have 9"):
        prepare_video(write_bar_coded(tmp_path / "a.mp4", 10), tmp_path / "out", poses=no_poses(9))
    assert not list((tmp_path / "out").iterdir())


def test_exporting_a_frame_past_the_end_names_the_last_one(tmp_path):
    with pytest.raises(UserError, match="has no frame 10; its last is 9"):
        list(export_frames(write_bar_coded(tmp_path / "a.mp4", 10), [3, 10]))


def test_a_writer_that_fails_leaves_no_file(tmp_path):
    with pytest.raises(KeyError), VideoWriter(tmp_path / "a.mp4", 30) as writer:
        for number in range(60):
            writer.write(draw_bar_code(number, (191, 107)))
        raise KeyError
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", [VARIABLE, FORMS["late start"], FORMS["edit list"], FORMS["turned 90"]])
def test_spans_are_cut_by_true_time_and_keep_it(tmp_path, form):
    video, times = write_bar_coded(tmp_path / "whole", 90, form), frame_times(90, form)
    spans = {span: tmp_path / f"{span[0]}.mp4" for span in [(0, 0.5), (0.4, 2.01), (2.5, 99), (50, 60)]}
    ends = cut_spans(video, spans)
    assert list(ends.values()) == pytest.approx([0.5, 2.01, times[-1]], abs=0.1)
    assert not spans[50, 60].exists()
    for start, end in ends:
        inside = np.flatnonzero((times >= start) & (times < end))
        assert numbers_in(spans[start, end]) == inside.tolist()
        cut_times = [frame.time for frame in read_frames(spans[start, end])]
        assert cut_times == pytest.approx(times[inside] - times[inside[0]], abs=1e-4)


def test_probing_and_preparing_given_poses_load_no_engine():
    code = "import sys, replab_vision.video.prepare; sys.exit('openvino' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@needs_shared_data
def test_every_real_clip_has_its_published_frame_count():
    with (SHARED_DATA / "clips.csv").open() as table:
        published = {row["file"]: int(row["frames"]) for row in csv.DictReader(table)}
    assert {name: sum(1 for _ in read_frames(CLIPS / name)) for name in published} == published
