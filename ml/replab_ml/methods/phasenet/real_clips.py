"""Labelled pose sequences as training examples for the rhythm network."""

from math import ceil

import numpy as np

from replab_ml.methods.phasenet.evidence import Evidence
from replab_ml.methods.phasenet.examples import Examples
from replab_ml.methods.phasenet.networks import Parameters
from replab_ml.methods.phasenet.signals import Signals, bridged
from replab_ml.methods.phasenet.simulation import simulate
from replab_ml.methods.phasenet.tempo import poses_at

_MOST_CLIPS = 400  # more than tuning draws on
_SLOW_CAMERA = 3  # takes one frame in so many
_JOINED_SHARE = 0.25


class RealClips:
    """Draws stretches of the clips, also at other tempos and frame rates, and two joined together."""

    def __init__(self, examples: Examples, frame_network: Parameters, spared: np.ndarray) -> None:
        self._clips = []
        step = ceil(len(examples.sequences) / _MOST_CLIPS)
        for each in examples.sequences[::step]:
            member = spared[each.clip]  # of the ensemble: the one that never saw this clip, or -1
            members = slice(None) if member < 0 else slice(member, member + 1)
            network = {name: values[members] for name, values in frame_network.items()}
            slow_camera = poses_at(each.poses, np.arange(0, len(each.poses), _SLOW_CAMERA))
            filled_in = poses_at(slow_camera, np.arange(len(each.poses)) / _SLOW_CAMERA)
            self._clips += [
                (Evidence(network, poses).signals(each.action), each.truth)
                for poses in (each.poses, filled_in)
                if poses.found.any()
            ]

    def __call__(self, rng: np.random.Generator, frames: int) -> tuple[Signals, np.ndarray]:
        is_unknown = rng.random() < 0.1
        if is_unknown or rng.random() >= _JOINED_SHARE:
            return self._stretch(rng, frames, is_unknown)
        cut = int(frames * rng.uniform(0.3, 0.7))
        first, truth = self._stretch(rng, cut)
        second, later_truth = self._stretch(rng, frames - cut)
        later_truth[0] = np.nan  # the cut is no movement
        signals = Signals(
            phase=np.concatenate([first.phase, second.phase]),
            belief=np.concatenate([first.belief, second.belief]),
            principal=np.concatenate([first.agreeing_principal(), second.agreeing_principal()]),
            found=np.concatenate([first.found, second.found]),
        )
        return signals, np.concatenate([truth, later_truth])

    def _stretch(
        self, rng: np.random.Generator, frames: int, is_unknown: bool = False
    ) -> tuple[Signals, np.ndarray]:
        signals, truth = self._clips[rng.integers(len(self._clips))]
        if is_unknown:
            signals = Signals.of_unknown_action(signals.principal, signals.found)
            if np.nansum(signals.principal * (truth - 0.5)) < 0:
                truth = 1 - truth
        step = np.exp(rng.normal(-0.05, 0.4))
        times = rng.uniform(0, max(len(truth) - frames * step, 0)) + step * np.arange(frames)
        times = times[times <= len(truth) - 1]
        found = signals.found[times.round().astype(int)]
        if not found.any():
            return simulate(rng, frames)

        def stretched(values: np.ndarray) -> np.ndarray:
            return np.interp(times, np.arange(len(values)), values).astype(np.float32)

        curves = (
            bridged(values, signals.found) for values in (signals.phase, signals.belief, signals.principal)
        )
        phase, belief, principal = map(stretched, curves)
        return Signals(phase, belief, principal * found, found), stretched(truth)
