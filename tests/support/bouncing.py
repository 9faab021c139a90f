"""Flow of a patterned thing that moves to and fro, for counting from pixels."""

import av
import cv2
import numpy as np

from replab_vision.flow.extract import FlowRecorder
from replab_vision.video.frame import Frame
from replab_vision.video.geometry import Geometry

WIDTH, HEIGHT, SIZE = 160, 120, 28


def texture(height, width, seed):
    noise = np.random.default_rng(seed).integers(0, 255, (height // 6, width // 6), np.uint8)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def strokes(periods, wait=0):
    """Heights from 0 to 1 and back, once for each period, with a wait before and after."""
    cycles = [(1 - np.cos(np.arange(period) * 2 * np.pi / period)) / 2 for period in periods]
    return np.concatenate([np.zeros(wait), *cycles, np.zeros(wait + 1)])


def flow_of(*heights, camera=None, noise=0.0):
    """A thing for each array of heights, side by side. `camera` is (frames, 2) in pixels."""
    scene, thing, random = texture(HEIGHT * 2, WIDTH * 2, 0), texture(SIZE, SIZE, 1), np.random.default_rng(0)
    geometry, recorder = Geometry(WIDTH, HEIGHT, WIDTH, HEIGHT), FlowRecorder()
    for index, now in enumerate(zip(*heights, strict=True)):
        canvas = scene.copy()
        for place, height in enumerate(now):
            shift = np.array([[1, 0, 105 + 80 * place], [0, 1, 85 + 30 * height]], float)
            cv2.warpAffine(thing, shift, canvas.shape[::-1], canvas, borderMode=cv2.BORDER_TRANSPARENT)
        centre = np.add((WIDTH, HEIGHT), 0 if camera is None else camera[index]).tolist()
        view = cv2.getRectSubPix(canvas, (WIDTH, HEIGHT), centre) + random.normal(0, noise, (HEIGHT, WIDTH))
        picture = av.VideoFrame.from_ndarray(view.clip(0, 255).astype(np.uint8), "gray")
        recorder.offer(Frame(index, index / 30, picture, geometry))
    return recorder.flow()
