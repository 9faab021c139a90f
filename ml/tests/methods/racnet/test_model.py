from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from scipy.signal import find_peaks

from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, FileRef, Split
from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.racnet import RacNet, RacNetPose, model
from replab_ml.methods.racnet.learning import (
    TrainingClip,
    Window,
    cut_window,
    synthetic_window,
    window_losses,
)
from replab_ml.methods.racnet.network import RacNetwork
from replab_ml.methods.racnet.reference import target_curve
from replab_ml.methods.racnet.settings import PoseSettings, VideoSettings
from replab_vision.flow.sequence import Flow, encode_velocity
from tests.support.demo_records import demo_records

SMALL = VideoSettings(epochs=40, embedding=16, stages=2, layers=2, window=48, learning_rate=0.01)


def made_up_features(video, backbone):
    """A spot that circles once in each period, which the file's hash names."""
    turn = 2 * np.pi * np.arange(100) / int(video.sha256)
    features = np.zeros((100, 3, 3, 2), np.float16)
    features[:, 1, 2] = np.stack([np.cos(turn), np.sin(turn)], axis=1)
    return features


def video_clip(period):
    labels = Labels(cycles=tuple(pairwise(range(0, 101, period))))
    return ClipRecord(Split.TRAIN, str(period), labels=labels, video=FileRef(None, str(period)))


@pytest.fixture(scope="module")
def on_video():
    context = Context(frame_features=made_up_features)
    return RacNet().load(RacNet().train([video_clip(10), video_clip(25)], SMALL, context), context)


@pytest.fixture(scope="module")
def on_poses():
    settings = PoseSettings(epochs=1, embedding=16, layers=2, window=32)
    return RacNetPose().load(RacNetPose().train(demo_records()[:1], settings, Context()), Context())


def test_it_finds_the_starts_in_a_video_of_a_new_tempo(on_video):
    found = on_video.predict(ClipInput(video=video_clip(20).video)).blind.repetitions
    np.testing.assert_allclose([each.start for each in found], [0, 20, 40, 60, 80], atol=1)


@pytest.mark.parametrize("which", ["on_video", "on_poses"])
def test_chunks_give_the_same_answer_as_the_whole_clip(which, request, monkeypatch):
    counter, poses = request.getfixturevalue(which), demo_records()[0].poses()
    clip = ClipInput(replace(poses, landmarks=np.tile(poses.landmarks, (5, 1, 1))), video_clip(20).video)
    curve, matrix = counter.predict(clip).blind.curve, counter.similarity(clip)
    monkeypatch.setattr(model, "TEMPORAL_CHUNK", 37)
    monkeypatch.setattr(counter.inputs, "chunk", 16)
    np.testing.assert_allclose(counter.predict(clip).blind.curve, curve, atol=1e-4)
    np.testing.assert_allclose(counter.similarity(clip), matrix, atol=1e-3)
    assert matrix.shape == (min(len(curve), 256),) * 2


def test_a_longer_window_in_the_batch_changes_nothing():
    torch.manual_seed(0)
    network, short = RacNetwork([4], SMALL).eval(), torch.rand(10, 16)
    torch.testing.assert_close(network([short, torch.rand(30, 16)])[:, :1, :10], network([short]))


def test_the_loss_is_the_squared_error_plus_a_treco_term_that_reaches_the_aggregator():
    torch.manual_seed(0)
    network = RacNetwork([4], SMALL)
    for value in network.stages.parameters():
        value.data.zero_()  # every frame scores 0.5
    window = Window(torch.rand(3, 4).numpy(), np.array([[0.0, 2]]))
    losses = window_losses(network, [window], replace(SMALL, treco_weight=0.5))
    assert losses["sse"].item() == pytest.approx(np.square(np.exp([0, -0.5, -2]) - 0.5).sum())
    assert losses["loss"] == losses["sse"] + losses["treco"]
    losses["loss"].backward()
    assert network.aggregator.convolution.weight.grad.any()


class FrameNumbers(list):
    def read(self, frames, random):
        return frames


def test_a_windows_cycles_stay_on_their_frames_at_any_stride_and_tempo():
    example = TrainingClip(FrameNumbers(range(500)), np.array(list(pairwise(range(0, 500, 40))), float))
    for seed in range(20):
        window = cut_window(example, replace(SMALL, stride=2, window=64), True, np.random.default_rng(seed))
        middles = np.interp(window.cycles.mean(axis=1), np.arange(64), window.features)
        assert len(middles) and np.abs(middles % 40 - 20).max() <= 0.5


def test_progress_rises_while_videos_are_read_and_never_falls():
    shown = []
    context = Context(frame_features=made_up_features, progress=lambda *now: shown.append(now))
    RacNet().train([video_clip(10), video_clip(25)], replace(SMALL, epochs=1), context)
    assert shown[1] == (0.25, "Reading clip 2 of 2")
    assert [done for done, _ in shown] == sorted(done for done, _ in shown)


def test_a_made_up_window_turns_once_in_each_of_its_cycles():
    example = TrainingClip(FrameNumbers(range(500)), np.array([[0.0, 40]]))
    for seed in range(20):
        window = synthetic_window(example, replace(SMALL, window=192), True, np.random.default_rng(seed))
        turns = find_peaks(window.features, prominence=3)[0]
        assert len(window.cycles) and np.ptp(window.features) < 25
        assert all(((start < turns) & (turns < end)).sum() == 1 for start, end in window.cycles[1:-1])


def swinging(period, row, frames=240):
    """The flow of a patch that swings up and down in a noisy picture."""
    velocity = np.random.default_rng(period).normal(0, 0.002, (frames, 8, 8, 2))
    swing = np.sin(2 * np.pi * np.arange(frames) / period)[:, None, None]
    velocity[:, row : row + 2, 3:5, 1] += 0.2 * swing
    grey = np.full((frames, 8, 8), 128, np.uint8)
    return Flow(encode_velocity(velocity), np.zeros((frames, 2), np.float32), grey, np.arange(frames) / 30)


def test_on_flow_it_counts_a_new_tempo_in_a_part_of_the_picture_that_never_moved():
    context = Context(video_flow=lambda video: swinging(int(video.sha256), row=1, frames=101))
    settings = replace(VideoSettings(**RacNet.presets["small"]), epochs=20, stages=1, window=96)
    counter = RacNet().load(RacNet().train([video_clip(10), video_clip(25)], settings, context), context)
    assert counter.predict(ClipInput(flow=swinging(30, row=5))).blind.count == pytest.approx(8, abs=1)
    assert counter.predict(ClipInput(flow=swinging(30, row=5, frames=1))).blind.count == 0


def test_it_says_what_a_release_lacks():
    assert RacNet().lacks(demo_records()) == "No training clip has both a video and cycles."
    assert "a pose sequence" in RacNetPose().lacks([video_clip(10)])
    assert RacNet().lacks([video_clip(10)]) is None


def test_bells_half_a_cycle_off_cost_nothing_only_where_any_phase_will_do(monkeypatch):
    network, cycles = RacNetwork([4], SMALL), np.array([[0.0, 12], [12, 24]])
    late = torch.from_numpy(target_curve(cycles + 6, 36, "periodicity", 1))
    monkeypatch.setattr(network, "forward", lambda embeddings: late[None, None])
    windows, settings = [Window(torch.rand(36, 4).numpy(), cycles)], replace(SMALL, target="periodicity")
    assert window_losses(network, windows, settings)["sse"] == 0
    assert window_losses(network, windows, replace(settings, any_phase=False))["sse"] > 1
