"""A trained RACnet, counting. A clip of any length is taken in chunks, with the same result as whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from replab_ml.methods.base import ClipInput, Model, Prediction, Predictions
from replab_ml.methods.racnet.inputs import Inputs, Track
from replab_ml.methods.racnet.network import AGGREGATOR_REACH, RacNetwork
from replab_ml.methods.racnet.peaks import repetitions_of
from replab_ml.methods.racnet.reference import SHOWN_SIZE
from replab_ml.methods.racnet.settings import RacSettings
from replab_ml.methods.racnet.similarity import self_similarity
from replab_ml.methods.training import device_of

TEMPORAL_CHUNK = 32_768  # steps


def _in_chunks(
    compute: Callable[[int, int], Tensor], wanted: range, steps: int, chunk: int, reach: int
) -> Iterator[Tensor]:
    """`compute(start, stop)` for the wanted steps, each chunk with the neighbours that it depends on."""
    for start in wanted[::chunk]:
        stop, first = min(start + chunk, wanted.stop), max(start - reach, 0)
        yield compute(first, min(stop + reach, steps))[start - first : stop - first]


@dataclass(frozen=True)
class RacModel(Model):
    network: RacNetwork
    inputs: Inputs
    settings: RacSettings

    def predict(self, clip: ClipInput) -> Predictions:
        return Predictions(self.count(self.inputs.track(clip)))

    @torch.inference_mode()
    def count(self, track: Track) -> Prediction:
        frames = np.arange(0, len(track), self.settings.stride)
        if not len(frames):
            return Prediction(0)

        def curve_of(start: int, stop: int) -> Tensor:
            embeddings = torch.cat(list(self._embeddings(track, frames, range(start, stop))))
            return self.network([embeddings])[-1, 0]  # the last stage, and the only window

        parts = _in_chunks(curve_of, range(len(frames)), len(frames), TEMPORAL_CHUNK, self.network.reach)
        curve = np.interp(np.arange(len(track)), frames, torch.cat(list(parts)).cpu().numpy())
        repetitions = repetitions_of(curve, self.settings)
        return Prediction(len(repetitions), repetitions, curve=curve.astype(np.float32))

    @torch.inference_mode()
    def similarity(self, clip: ClipInput) -> np.ndarray | None:
        """The learned matrix, at evenly spaced frames: as many as the clip has, up to `SHOWN_SIZE`."""
        track = self.inputs.track(clip)
        frames = np.arange(0, len(track), self.settings.stride)
        if not len(frames):
            return None
        size = min(len(track), SHOWN_SIZE)
        shown_frames = np.arange(size) * len(track) // size
        chunks, places = np.divmod(shown_frames // self.settings.stride, self.inputs.chunk)
        rows = []
        for index, part in enumerate(self._embeddings(track, frames, range(len(frames)))):
            rows.append(part[places[chunks == index]])
        return self_similarity(torch.cat(rows), self.settings.similarity).cpu().numpy()

    def _embeddings(self, track: Track, frames: np.ndarray, wanted: range) -> Iterator[Tensor]:
        def embed(start: int, stop: int) -> Tensor:
            features = torch.from_numpy(track.read(frames[start:stop]))
            return self.network.aggregator([features.to(device_of(self.network)).float()])[0]

        return _in_chunks(embed, wanted, len(frames), self.inputs.chunk, self.inputs.reach + AGGREGATOR_REACH)
