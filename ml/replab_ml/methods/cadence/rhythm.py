"""Counts whatever repeats in a clip's pixels, its joints, or both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from replab_ml.methods.base import Repetition
from replab_ml.methods.cadence.cycles import find_cycles
from replab_ml.methods.cadence.signals import Box, fresh_frames, joint_signal, pixel_change, pixel_signals
from replab_ml.methods.cadence.tempo import Signal, Tempo, track_tempo
from replab_ml.methods.cadence.visibility import is_visible
from replab_vision.flow.sequence import Flow

_MARGIN = 0.4  # periods: the tempo is only sure once a movement is under way
_LEAST_EVIDENCE = 0.5
_CHANCE, _JITTER_FRAMES = 0.2, 1.5
_FEWEST_CYCLES = 1.3  # in a run of the tempo, before its margins
_JUMP = 1.7  # a period this many times the last one belongs to another movement


@dataclass(frozen=True)
class Stretch:
    """One movement that repeats without a rest."""

    repetitions: tuple[Repetition, ...]
    strength: float  # about 1 where each cycle is just like the next
    changes: list[int]  # frames at which another movement may have begun, at the same tempo

    @property
    def start(self) -> int:
        return self.repetitions[0].start

    @property
    def end(self) -> int:
        return self.repetitions[-1].end

    @property
    def evidence(self) -> float:
        """Grows with each recurrence."""
        return self.strength * (len(self.repetitions) - 1)


@dataclass(frozen=True, eq=False)
class Rhythm:
    stretches: list[Stretch]
    curve: np.ndarray  # (frames,) from 0 at pose II to 1 at pose I; 0.5 where nothing repeats

    @property
    def repetitions(self) -> tuple[Repetition, ...]:
        return tuple(each for stretch in self.stretches for each in stretch.repetitions)

    def shifted(self, first: int) -> Rhythm:
        """With the stretches' frames numbered from `first`."""
        numbers = range(first, first + len(self.curve))
        stretches = [
            Stretch(
                tuple(each.renumbered(numbers) for each in stretch.repetitions),
                stretch.strength,
                [numbers[frame] for frame in stretch.changes],
            )
            for stretch in self.stretches
        ]
        return Rhythm(stretches, self.curve)


class Motion:
    """A clip's signals. They are costly to work out, and serve for any number of searches.

    `joints` is (frames, joints, axes) of any skeleton, with NaN where one was not seen.
    """

    def __init__(self, flow: Flow | None, joints: np.ndarray | None = None, box: Box | None = None) -> None:
        self._flow, self._box = flow, box
        if flow is not None:
            change = pixel_change(flow)
        else:
            assert joints is not None
            steps = np.nan_to_num(np.abs(np.diff(joints, axis=0, prepend=joints[:1])), nan=0)
            change = steps.sum(axis=(1, 2))
        self._length = len(change)
        self.fresh = fresh_frames(change)  # the signals have only these frames
        self.signals = [] if flow is None else pixel_signals(flow, self.fresh, box)
        if joints is not None:
            self.signals.append(joint_signal(joints[self.fresh]))

    def rhythm(self, expected: float | None = None) -> Rhythm:
        """`expected` is a period in frames to keep near."""
        if expected:
            expected = expected * len(self.fresh) / self._length
        tempo = track_tempo(self.signals, expected)
        stretches, curve = [], np.full(self._length, 0.5, np.float32)
        for stretch, frames, heights in _candidates(self.signals, tempo, self.fresh):
            if stretch.evidence >= _LEAST_EVIDENCE and _is_real(stretch, self._flow, self._box):
                stretches.append(stretch)
                covered = np.arange(frames[0], frames[-1] + 1)
                curve[covered] = np.interp(covered, frames, heights)
        return Rhythm(stretches, curve)


def find_rhythm(flow: Flow | None = None, joints: np.ndarray | None = None, box: Box | None = None) -> Rhythm:
    if flow is None and (joints is None or not joints.size):
        return Rhythm([], np.zeros(0, np.float32))
    return Motion(flow, joints, box).rhythm()


def _is_real(stretch: Stretch, flow: Flow | None, box: Box | None) -> bool:
    if flow is not None:
        return is_visible(flow, stretch.repetitions, box)
    # Joints have no scale to judge a movement by. Their jitter recurs by chance, at short periods most.
    period = (stretch.end - stretch.start) / len(stretch.repetitions)
    return stretch.strength >= _CHANCE + _JITTER_FRAMES / period


def _candidates(
    signals: Sequence[Signal], tempo: Tempo, numbers: np.ndarray
) -> Iterator[tuple[Stretch, np.ndarray, np.ndarray]]:
    """Each stretch with its frames and their curve. `numbers` are the clip's own for the signals' frames."""
    for core, span in _spans(tempo.period):
        period = np.pad(tempo.period[core], (core.start - span.start, span.stop - core.stop), mode="edge")
        cycles = find_cycles([Signal(each.velocity[span], each.weight[span]) for each in signals], period)
        frames = numbers[span]
        repetitions = tuple(each.renumbered(frames) for each in cycles.repetitions)
        strength = float(tempo.strength[core].mean())
        yield Stretch(repetitions, strength, frames[cycles.changes].tolist()), frames, cycles.curve


def _spans(period: np.ndarray) -> Iterator[tuple[slice, slice]]:
    """Each run of one tempo, and the same with as much margin as its neighbours leave."""
    resting = np.isnan(period)
    changes = (resting[1:] != resting[:-1]) | (np.abs(np.diff(np.log(period))) > np.log(_JUMP))
    edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(period)]
    runs = [slice(*ends) for ends in pairwise(edges)]
    runs = [run for run in runs if np.sum(1 / period[run]) >= _FEWEST_CYCLES]  # a rest's sum is NaN
    for place, run in enumerate(runs):
        earliest = (runs[place - 1].stop + run.start) // 2 if place else 0
        latest = (run.stop + runs[place + 1].start) // 2 if place + 1 < len(runs) else len(period)
        start = max(run.start - int(_MARGIN * period[run.start]), earliest)
        stop = min(run.stop + int(_MARGIN * period[run.stop - 1]), latest)
        yield run, slice(start, stop)
