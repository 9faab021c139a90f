import cv2
import numpy as np
import pytest

from replab_vision.flow.extract import extract_flow
from replab_vision.flow.sequence import Flow
from replab_vision.video.writer import VideoWriter


def texture(height, width, seed):
    noise = np.random.default_rng(seed).integers(0, 255, (height // 8, width // 8, 3), np.uint8)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def film(path, pictures):
    with VideoWriter(path, 30) as writer:
        for picture in pictures:
            writer.write(picture)
    return path


def test_a_moving_patch_is_told_from_the_camera(tmp_path):
    scene, patch = texture(240, 400, 0), texture(80, 80, 1)

    def picture(frame):
        view = scene[:, 2 * frame : 2 * frame + 324].copy()  # the scene slides left by 2 pixels
        view[60 + 3 * frame : 140 + 3 * frame, 120:200] = patch  # the patch sinks by 3
        return view

    flow = extract_flow(film(tmp_path / "a.mp4", map(picture, range(8))))
    cell = 12  # pixels
    assert flow.grey.shape == (8, 20, 27)
    assert flow.camera[4] * cell == pytest.approx([-2, 0], abs=0.3)
    across, down = flow.velocity()[4, 9, 13] * cell
    assert across / down == pytest.approx(2 / 3, abs=0.1) and 1.8 < down < 3.2  # doubt shrinks it a little
    assert np.abs(flow.velocity()[4, :, :6]).max() * cell < 0.3
    assert not flow.velocity()[0].any()
    stored = Flow.from_bytes(flow.to_bytes())
    assert all(np.array_equal(array, vars(stored)[name]) for name, array in vars(flow).items())


@pytest.mark.parametrize("size", [(16, 16), (16, 2000), (2000, 16)])
def test_a_picture_of_any_shape_has_flow(tmp_path, size):
    assert len(extract_flow(film(tmp_path / "a.mp4", [texture(*size, 0)] * 3))) == 3
