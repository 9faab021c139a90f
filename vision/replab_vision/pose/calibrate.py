"""Calibrate the int8 engine on videos of people: `python -m replab_vision.pose.calibrate VIDEO…`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file

from replab_vision.pose import int8, networks, region, weights
from replab_vision.pose.decoding import LANDMARKER_PIXELS
from replab_vision.pose.finder import Finder
from replab_vision.pose.runtime import ov
from replab_vision.video.reader import read_frames

_EVERY = 12  # frames


def crops_of(videos: Iterable[Path]) -> Iterator[np.ndarray]:
    """What the landmark network is shown; then the same, mirrored and in other colours and light."""
    finder, random = Finder("f32"), np.random.default_rng(0)
    for video in videos:
        for frame in islice(read_frames(video), 0, None, _EVERY):
            for face in finder.detect(frame, region.views(frame.geometry)[0])[:1]:
                crop = region.around(face.alignment, LANDMARKER_PIXELS)
                rgb = region.cut_out(frame, crop, LANDMARKER_PIXELS, cv2.BORDER_REPLICATE)
                yield rgb
                yield ((rgb[:, ::-1, random.permutation(3)] / 255) ** random.uniform(0.5, 2) * 255).astype(
                    np.uint8
                )


def calibrate(crops: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """For each layer that feeds an integer one, (3, channels): the lowest, highest and mean value."""
    layers, _ = int8.simplified(networks.read_network(weights.LANDMARKER))
    places = sorted({layers[place].sources[0] for place in int8.integer_layers(layers)})
    network = ov.Core().compile_model(int8.build(layers, places, {}), "CPU", networks.settings("f32"))
    seen: dict[int, list[list[np.ndarray]]] = {place: [] for place in places}
    for crop in crops:
        for place, values in zip(places, network(crop[None]).to_tuple(), strict=True):
            pixels = values.reshape(-1, values.shape[-1])
            seen[place].append([pixels.min(axis=0), pixels.max(axis=0), pixels.mean(axis=0)])
    calibration = {}
    for place in places:
        low, high, mean = np.stack(seen[place], axis=1)
        calibration[str(place)] = np.array([low.min(axis=0), high.max(axis=0), mean.mean(axis=0)], np.float16)
    return calibration


if __name__ == "__main__":
    save_file(calibrate(crops_of(map(Path, sys.argv[1:]))), int8.CALIBRATION)
