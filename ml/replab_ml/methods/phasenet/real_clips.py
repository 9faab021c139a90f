"""Labelled pose sequences as training examples for the rhythm network."""

import numpy as np

from replab_ml.methods.phasenet.evidence import Evidence
from replab_ml.methods.phasenet.examples import Examples
from replab_ml.methods.phasenet.networks import Parameters
from replab_ml.methods.phasenet.signals import Signals, bridged
from replab_ml.methods.phasenet.simulation import simulate

_MOST_CLIPS = 400  # more than tuning draws on


class RealClips:
    """Draws stretches of the clips, at other tempos too."""

    def __init__(self, examples: Examples, frame_network: Parameters, spared: np.ndarray) -> None:
        self._clips = []
        for each in examples.sequences[:: -(-len(examples.sequences) // _MOST_CLIPS)]:
            member = spared[each.clip]
            unseeing = slice(None) if member < 0 else slice(member, member + 1)
            network = {name: values[unseeing] for name, values in frame_network.items()}
            self._clips.append((Evidence(network, each.poses).signals(each.action), each.truth))

    def __call__(self, rng: np.random.Generator, frames: int) -> tuple[Signals, np.ndarray]:
        signals, truth = self._clips[rng.integers(len(self._clips))]
        if rng.random() < 0.1:
            signals = Signals.of_unknown_action(signals.principal, signals.found)
            if np.nansum(signals.principal * (truth - 0.5)) < 0:
                truth = 1 - truth
        step = np.exp(rng.normal(-0.1, 0.3))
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
