"""A clip's movement as its pixels show it, for clips with no body to follow."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from replab_ml.methods.base import Repetition
from replab_ml.methods.cadence.rhythm import Motion, Rhythm, Stretch
from replab_ml.methods.cadence.signals import Box, joint_signal, pixel_signals
from replab_ml.methods.cadence.tempo import track_tempo
from replab_ml.time_series import smooth
from replab_vision.flow.sequence import Flow
from replab_vision.pose.sequence import PoseSequence

_SAMPLE = 900  # frames from the clip's middle, on which poses and pixels are compared
_MOSTLY = 0.5  # of the frames must have a pose
_SAME_TEMPO = 1.3  # times as long or short
_AS_CLEAR = 0.95  # of the pixels' rhythm; poses win a near tie, since they ignore everything else that moves


@dataclass(frozen=True, eq=False)
class Pixels:
    """Stands in for poses. It keeps what it works out, so keep it between questions about one clip."""

    flow: Flow
    box: Box | None = None  # the part of the picture that matters

    def __len__(self) -> int:
        return len(self.flow)

    @property
    def found(self) -> np.ndarray:
        return np.ones(len(self), bool)

    @property
    def timestamps(self) -> np.ndarray:
        return self.flow.timestamps

    @cached_property
    def _motion(self) -> Motion:
        return Motion(self.flow, box=self.box)

    @cached_property
    def rhythm(self) -> Rhythm:
        return self._motion.rhythm()

    @cached_property
    def _velocities(self) -> np.ndarray:
        """(frames, columns). Nothing moves into a frame that only repeats the one before."""
        signals = self._motion.signals
        # A pixel signal has the same weight in every frame.
        fresh = np.hstack([each.velocity * each.weight[0] / (each.velocity.std() + 1e-9) for each in signals])
        velocities = np.zeros((len(self), fresh.shape[1]), np.float32)
        velocities[self._motion.fresh] = fresh
        return velocities

    def cycles_like(self, start: int, end: int) -> list[tuple[int, int, float]]:
        """The start, end and confidence of the other cycles at this one's tempo, cut at its phase."""
        middle, length = (start + end) / 2, end - start

        def frames_away(stretch: Stretch) -> float:
            return max(stretch.start - middle, middle - stretch.end)

        rhythm = self._motion.rhythm(expected=length)
        stretch = min(rhythm.stretches, key=frames_away, default=None)
        if stretch is None or frames_away(stretch) >= length:
            return []
        # The cycles are numbered, with one more on each side for whatever the stretch's ends have left.
        middles = [(each.start + each.end) / 2 for each in stretch.repetitions]
        middles = [2 * middles[0] - middles[1], *middles, 2 * middles[-1] - middles[-2]]
        numbers = np.arange(len(middles))
        marked = float(np.interp(middle, middles, numbers))
        phases = numbers[:-1] + (marked + 0.5) % 1  # bounds lie half a cycle from the marked one's middle
        bounds = np.interp(phases, numbers, middles).round().clip(0, len(self) - 1).astype(int).tolist()
        return [
            (first, last, min(stretch.strength, 1))
            for first, last in pairwise(bounds)
            if not start <= (first + last) / 2 <= end
        ]

    def postures(self, period: int) -> np.ndarray:
        """(frames, columns) that swing by about 1 where something repeats every `period` frames or so."""
        reach = max(period // 2, 2)
        positions = np.cumsum(self._velocities - smooth(self._velocities, 2 * reach), axis=0)
        positions -= smooth(positions, reach)
        sizes = np.sqrt(smooth(np.square(positions).sum(axis=1, keepdims=True), reach))
        return positions / (sizes + np.quantile(sizes, 0.8) + 1e-9)


Movement = PoseSequence | Pixels


def clearest(poses: PoseSequence | None, flow: Flow | None, box: Box | None = None) -> Movement:
    """The one that shows the clip's movement better. A box asks for pixels. One of the two must be given."""
    if flow is None:
        assert poses is not None
        return poses
    if box or poses is None or poses.found.mean() < _MOSTLY:
        return Pixels(flow, box)
    if len(poses) != len(flow):
        return poses
    first = max(len(flow) - _SAMPLE, 0) // 2
    frames = np.arange(len(flow))[first : first + _SAMPLE]
    of_poses = track_tempo([joint_signal(poses.landmarks[frames, :, :2])])
    of_pixels = track_tempo(pixel_signals(flow, frames))
    is_clear = of_poses.strength.mean() >= _AS_CLEAR * of_pixels.strength.mean()
    apart = np.abs(np.log(of_poses.period / of_pixels.period))
    is_another_tempo = np.mean(apart > np.log(_SAME_TEMPO)) > 0.5
    return poses if is_clear and not is_another_tempo else Pixels(flow)


def repetitions_in(pixels: Pixels) -> tuple[Repetition, ...]:
    return pixels.rhythm.repetitions
