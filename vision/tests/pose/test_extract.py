import json
import os
import subprocess
import sys
import threading
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest
from safetensors.numpy import load_file

from replab_core.errors import UserError
from replab_vision.pose import int8, networks, weights
from replab_vision.pose.calibrate import round_together
from replab_vision.pose.engines import load_engine
from replab_vision.pose.extract import extract_many, extract_poses
from replab_vision.pose.layers import Filter, Layer
from replab_vision.pose.mediapipe_engine import PYTHON_VARIABLE, MediaPipeEngine
from replab_vision.pose.skeleton import JOINT
from replab_vision.video.reader import read_frames
from tests.support import ROOT, needs_shared_data
from tests.support.mediapipe_environment import mediapipe_python
from tests.support.reference_poses import CLIPS, distance, excerpt, reference_of
from tests.support.videos import VARIABLE, Form, frame_times, write_bar_coded, write_numbered, write_pictures

SQUAT = CLIPS / "squat_06.mp4"


def poses_command(*arguments):
    command = [sys.executable, "-m", "replab", "poses", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_frames_with_nobody_are_nan_and_keep_their_times(tmp_path):
    poses = extract_poses(write_bar_coded(tmp_path / "a.mp4", 5, VARIABLE))
    assert poses.landmarks.shape == (5, 33, 3)
    assert np.isnan(poses.landmarks).all()
    assert not poses.visibility.any()
    assert poses.timestamps == pytest.approx(frame_times(5, VARIABLE))
    assert poses.engine == f"openvino-{networks.choose_precision('')}"


def test_the_command_writes_each_good_file_and_names_each_bad_one(tmp_path):
    (tmp_path / "notes.mp4").write_text("no video")
    good = write_bar_coded(tmp_path / "set.1.mp4", 3)
    done = poses_command(
        tmp_path / "notes.mp4", good, good, tmp_path / "lost.mp4", "--out", tmp_path / "out", "--json"
    )
    assert (done.returncode, json.loads(done.stdout)["frames"]) == (1, 3)
    assert "notes.mp4 is not a readable video" in done.stderr
    assert "lost.mp4 does not exist" in done.stderr
    (written,) = (tmp_path / "out").iterdir()
    assert (written.name, np.load(written).dtype) == ("set.1.npy", np.float32)


def test_the_command_takes_a_folder_of_numbered_pictures(tmp_path):
    poses_command(write_numbered(tmp_path / "take.1", 3), "--out", tmp_path)
    assert np.load(tmp_path / "take.1.npy").shape == (3, 33, 3)


def test_two_videos_never_share_an_output_file(tmp_path):
    done = poses_command(tmp_path / "a.mp4", tmp_path / "a.mov", "--out", tmp_path)
    assert "would both become a.npy" in done.stderr


def test_stopping_early_leaves_no_thread(tmp_path):
    def stop(done, step):
        raise KeyboardInterrupt

    video, before = write_bar_coded(tmp_path / "a.mp4", 300), threading.active_count()
    for extract in (lambda: extract_poses(video, stop), lambda: list(extract_many([video] * 3, stop))):
        with pytest.raises(KeyboardInterrupt):
            extract()
        assert threading.active_count() == before


@needs_shared_data
@pytest.mark.parametrize(("engine", "bound"), [("openvino-f32", 0.004), ("openvino", 0.01)])
def test_landmarks_are_near_mediapipes_own(engine, bound):
    ours = np.array(list(load_engine(engine).track(islice(read_frames(SQUAT), 40))))
    reference = reference_of(SQUAT)[:40]
    assert distance(ours[..., :3], reference) < bound
    assert np.abs(ours[..., 2] - reference[..., 2]).mean() < 0.1 * np.abs(reference[..., 2]).mean()
    assert ours[:, JOINT["nose"], 3].min() > 0.9


@needs_shared_data
def test_files_done_together_get_the_poses_that_each_gets_alone(tmp_path):
    videos = [
        excerpt(CLIPS / name, tmp_path / name, 20) for name in ("squat_06.mp4", "stu1_40.mp4", "lunge_01.mp4")
    ]
    together = dict(extract_many(videos))
    assert list(together) == videos
    for video, poses in together.items():
        assert np.array_equal(poses.landmarks, extract_poses(video).landmarks)


@needs_shared_data
def test_poses_are_in_upright_square_pixels_however_the_video_is_stored(tmp_path):
    pictures = [frame.rgb() for frame in islice(read_frames(SQUAT), 10)]
    form = Form(size=(640, 360), rotation=90, mirrored=True, pixel_aspect=Fraction(4, 3))
    stored = write_pictures(tmp_path / "a.mp4", pictures, range(10), form)
    assert distance(extract_poses(stored).landmarks, reference_of(SQUAT)[:10]) < 0.06


@needs_shared_data
def test_the_rotated_clip_comes_out_upright():
    frames = list(islice(read_frames(CLIPS / "bicep_curl_rotated_01.mp4"), 100, 103))
    *_, joints = load_engine().track(frames)
    dx, dy = joints[23:25, :2].mean(axis=0) - joints[JOINT["nose"], :2]
    assert frames[0].rgb().shape == (832, 480, 3)
    assert dy > 3 * abs(dx)


@needs_shared_data
def test_the_mediapipe_engine_gives_the_reference_landmarks(tmp_path, monkeypatch):
    monkeypatch.setenv(PYTHON_VARIABLE, str(mediapipe_python()))
    video = excerpt(SQUAT, tmp_path / "a.mp4", 30)
    done = poses_command(video, "--out", tmp_path, "--engine", "mediapipe", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["engine"] == "mediapipe-f32"
    # The excerpt's last frames may be ones that the whole clip shows later.
    assert distance(np.load(tmp_path / "a.npy")[:25], reference_of(SQUAT)[:25]) < 0.002


# Frames that fit in the pipe, that fit only in the buffer before it, and that fit in neither.
@pytest.mark.parametrize("size", [(192, 108), (256, 144), (640, 360)])
def test_a_mediapipe_that_dies_gives_its_last_words(size, tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\nif read size; then echo Out of memory >&2; exit 1; fi\n")
    python.chmod(0o700)
    monkeypatch.setenv(PYTHON_VARIABLE, str(python))
    with pytest.raises(UserError, match="stopped at frame 0: Out of memory"):
        list(MediaPipeEngine().track(read_frames(write_bar_coded(tmp_path / "a.mp4", 3, Form(size=size)))))


@needs_shared_data
def test_a_video_gives_the_same_poses_alone_as_among_others(tmp_path):
    video = excerpt(SQUAT, tmp_path / "squat.mp4", 12)
    [(_, alone)], [(_, among), _] = extract_many([video]), extract_many([video] * 2)
    assert alone.found.all()
    np.testing.assert_allclose(alone.landmarks, among.landmarks, atol=1)


def test_an_engine_that_is_not_installed_or_known_says_what_to_do(monkeypatch):
    with pytest.raises(UserError, match=r"a Python of its own.*pip install mediapipe=="):
        load_engine("mediapipe")
    monkeypatch.setenv(PYTHON_VARIABLE, sys.executable)
    with pytest.raises(UserError, match=r"No module named 'mediapipe'.*pip install mediapipe=="):
        load_engine("mediapipe")
    monkeypatch.setenv("REPLAB_POSE_ENGINE", "fastest")
    with pytest.raises(UserError, match="Choose from openvino"):
        load_engine()


@pytest.mark.parametrize("precision", ["bf16", "int8-bf16"])
@pytest.mark.parametrize(
    ("left", "limit"), [(["WINOGRAD"], ""), (["BF16"], ""), (["BF16", "WINOGRAD"], "AVX2")]
)
def test_bf16_is_used_only_where_the_cpu_computes_in_it(monkeypatch, precision, left, limit):
    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA", raising=False)
    monkeypatch.setattr(networks, "capabilities", lambda: ["BF16", "WINOGRAD"])
    assert [networks.choose_precision(asked) for asked in (precision, "f32")] == [precision, "f32"]
    assert "bf16" not in networks.choose_precision("")
    monkeypatch.setattr(networks, "capabilities", lambda: left)
    if limit:
        monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", limit)
    with pytest.raises(UserError, match="no bf16"):
        networks.choose_precision(precision)


def test_no_pair_of_int8_weights_can_overflow_avx2s_16_bit_sum():
    weights = np.random.default_rng(0).normal(size=(500, 4, 1, 1))
    layer = Layer("convolution", [0], filter=Filter(weights, np.zeros(500), 1, (0, 0)))
    exact, _ = int8.weights_in_steps(layer, np.zeros(4), np.ones(4))
    for rounded in (np.floor(exact), np.floor(exact) + 1):
        assert 255 * np.abs(rounded.reshape(-1, 2).sum(axis=1)).max() < 2**15


def test_weights_of_inputs_that_move_together_are_rounded_opposite_ways():
    exact = np.array([[0.4, 0.4]])
    assert round_together(exact, np.eye(2)).tolist() == [[0, 0]]
    assert round_together(exact, np.ones((2, 2))).sum() == 1


def test_the_calibration_names_exactly_the_integer_layers():
    layers, _ = int8.simplified(networks.read_network(weights.LANDMARKER))
    assert set(int8._DELICATE) <= {layer.name for layer in layers}
    calibrated = {key.partition(".")[0] for key in load_file(int8.CALIBRATION)}
    assert calibrated == {layer.name for layer in int8.integer_layers(layers)}


def test_the_networks_can_come_from_a_folder_and_are_checked(tmp_path, monkeypatch):
    real = weights.network_file(weights.DETECTOR).read_bytes()
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    (tmp_path / weights.DETECTOR).write_bytes(real)
    assert weights.network_file(weights.DETECTOR).parent == tmp_path
    (tmp_path / weights.DETECTOR).write_bytes(real[:-1])
    with pytest.raises(UserError, match="is not the file of mediapipe"):
        weights.network_file(weights.DETECTOR)


def test_with_no_index_the_error_says_how_to_get_the_networks(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "cache_folder", lambda: tmp_path)
    monkeypatch.delenv(weights.FOLDER_VARIABLE, raising=False)
    for name, value in {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=f"set {weights.FOLDER_VARIABLE} to a folder"):
        weights.network_file(weights.DETECTOR)
    assert not list(tmp_path.iterdir())
