"""Harder copies of a video whose count stays the same, and films of one frame in which nothing repeats."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from replab_ml.time_series import smooth
from replab_vision.video.reader import read_frames

Pictures = list[np.ndarray]
Change = Callable[[Pictures, np.random.Generator], Iterable[np.ndarray]]
_STILL_FRAMES = 240


def pictures_of(video: Path) -> Pictures:
    return [frame.rgb(frame.geometry.fitted(384, 216)) for frame in read_frames(video)]


def write_roughly(path: Path, pictures: Iterable[np.ndarray]) -> Path:
    """MPEG-4 at a low bit rate, whose key frames make the picture flicker every 12 frames."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", 30, {"g": "12", "b": "400k", "threads": "1"})
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")))
        container.mux(stream.encode(None))
    return path


def _noisy(pictures: Pictures, random: np.random.Generator, gain: float) -> Iterator[np.ndarray]:
    height, width = pictures[0].shape[:2]
    noise = random.normal(8, 5, (height * 20, width, 1)).astype(np.float32)
    for picture in pictures:
        part = np.roll(noise[random.integers(19 * height) :][:height], random.integers(width), axis=1)
        yield (picture * np.float32(gain) + part).clip(0, 255).astype(np.uint8)


def _small(pictures: Pictures, random: np.random.Generator) -> Iterator[np.ndarray]:
    height, width = pictures[0].shape[:2]
    for picture in pictures:
        scene = pictures[0][::-1].copy()
        inset = cv2.resize(picture, (width // 3, height // 3), interpolation=cv2.INTER_AREA)
        scene[20 : 20 + height // 3, 30 : 30 + width // 3] = inset
        yield scene


def _wander(random: np.random.Generator, frames: int, columns: int, reach: int) -> np.ndarray:
    path = smooth(smooth(random.normal(size=(frames + 4 * reach, columns)), reach), reach)
    path = path[2 * reach : -2 * reach]
    return path / path.std()


def _filmed(pictures: Pictures, camera: np.ndarray, zoom: float) -> Iterator[np.ndarray]:
    """`camera` is (frames, 3): pixels across, pixels down, and degrees."""
    height, width = pictures[0].shape[:2]
    for picture, (across, down, degrees) in zip(pictures, camera, strict=True):
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
        matrix[:, 2] += across, down
        yield cv2.warpAffine(picture, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def _shaken(pictures: Pictures, random: np.random.Generator, zoom: float) -> Iterator[np.ndarray]:
    camera = 6 * _wander(random, len(pictures), 3, 12) + 1.2 * _wander(random, len(pictures), 3, 1)
    return _filmed(pictures, camera * [1, 1, 0.2], zoom)


def _beside_waves(pictures: Pictures, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Half of the picture is a scene that heaves at random, as water or leaves do."""
    height, width = pictures[0].shape[:2]
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    waves = 3 * _wander(random, len(pictures), 6 * 8 * 2, 3).astype(np.float32)
    for picture, wave in zip(pictures, waves, strict=True):
        places = grid + cv2.resize(wave.reshape(6, 8, 2), (width, height), interpolation=cv2.INTER_CUBIC)
        yield np.hstack([picture, cv2.remap(pictures[0], places, None, cv2.INTER_LINEAR)])  # type: ignore[call-overload]


def _held(pictures: Pictures, times: float) -> Pictures:
    return [pictures[int(index / times)] for index in range(int(len(pictures) * times))]


def _still(pictures: Pictures) -> Pictures:
    return [pictures[len(pictures) // 2]] * _STILL_FRAMES


_TIME = np.arange(_STILL_FRAMES)[:, None]
SAME_COUNT: dict[str, Change] = {
    "dark and noisy": lambda pictures, random: _noisy(pictures, random, 0.15),
    "a third of the size": _small,
    "shaken": lambda pictures, random: _shaken(pictures, random, 1.1),
    "beside waves": _beside_waves,
    "a third of the rate": lambda pictures, _: pictures[::3],
    "every fourth frame twice": lambda pictures, _: _held(pictures, 1.25),
    "every frame four times": lambda pictures, _: _held(pictures, 4),
}
NO_COUNT: dict[str, Change] = {
    "still": lambda pictures, _: _still(pictures),
    "sensor noise": lambda pictures, random: _noisy(_still(pictures), random, 0.5),
    "pan": lambda pictures, random: _filmed(
        _still(pictures), (_TIME - _STILL_FRAMES / 2) * [random.uniform(0.1, 0.8), 0.1, 0], 2
    ),
    "hand-held": lambda pictures, random: _shaken(_still(pictures), random, 1.3),
    "swaying camera": lambda pictures, random: _filmed(
        _still(pictures), np.sin(_TIME / random.uniform(4, 12, 3)) * [10, 6, 1], 1.3
    ),
}
