"""Made-up signals whose repetitions are known, with the faults that real ones have.

Published training sets hold no pose sequences, so this is where the rhythm network learns tempo, pauses,
cuts, lost tracks, movement that is no repetition, and which of its two curves to trust.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from replab_ml.methods.phasenet.signals import Signals, movement, tempered
from replab_vision.pose.decoding import sigmoid

Rng = np.random.Generator


class _Shot(NamedTuple):
    """A stretch of a clip. Each field is (frames,)."""

    phase: np.ndarray  # logits
    belief: np.ndarray  # logits
    along: np.ndarray  # the pose's place on its main direction of movement; a repetition spans about 1
    across: np.ndarray  # the size of all its other movement
    found: np.ndarray
    truth: np.ndarray  # NaN outside a set
    lead: np.ndarray  # 0 where `phase` shows the repetitions, else the sign with which `along` does


def simulate(rng: Rng, frames: int) -> tuple[Signals, np.ndarray]:
    """A clip's signals, and its true phase: 0 to 1, and NaN outside a set of repetitions."""
    by_field = zip(*_shots(rng, frames), strict=True)
    clip = _Shot(*(np.concatenate(parts, dtype=np.float32)[:frames] for parts in by_field))
    found = clip.found > 0
    found[rng.integers(frames)] = True  # a clip with no pose at all never reaches the network
    along = movement(clip.along[:, None], found)[:, 0]
    principal = tempered(along * 2, 4 * (along**2 + clip.across**2), found)
    signals = Signals(0.02 + 0.96 * sigmoid(clip.phase), sigmoid(clip.belief), principal, found)
    lead = clip.lead
    if rng.random() < 0.1:
        signals = Signals.of_unknown_action(principal, found)
        lead = np.full_like(lead, np.sign(np.nansum(along * (clip.truth - 0.5))))
    # Where only the principal component sees the repetitions, nothing tells pose I from pose II but its sign.
    flipped = lead * (signals.agreeing_principal() @ principal) < 0
    return signals, np.where(flipped, 1 - clip.truth, clip.truth)


def _shots(rng: Rng, frames: int) -> list[_Shot]:
    """Sets and what happens between them, for at least so many frames."""
    period = _period(rng, 54, 0.68, frames)
    rest = int(rng.random() < 0.5)  # the phase at which repetitions start
    camera = _Camera.draw(rng)
    exercising, never_exercises = rng.random() < 0.55, rng.random() < 0.06
    shots: list[_Shot] = []
    while (left := frames - sum(len(shot.truth) for shot in shots)) > 0:
        if exercising and not never_exercises and left > 0.8 * period:
            if shots and rng.random() < 0.4:
                camera = _Camera.draw(rng)
                if rng.random() < 0.5:  # another set, and not just another shot of the same one
                    period = _period(rng, period, 0.5, frames)
            truth = _set(rng, period * _spread(rng, 1, 0.2), rest, left)
            if not shots and rng.random() < 0.4:  # the clip starts inside a repetition
                truth = truth[int(rng.uniform(0, 0.5) * min(period, len(truth))) :]
            shots.append(camera.film(rng, truth, period))
            exercising = rng.random() < 0.15
        else:
            shots.append(_interlude(rng, min(left, int(_spread(rng, 70, 1.0)) + 2), camera, rest, period))
            exercising = rng.random() < 0.7
    return shots


def _spread(rng: Rng, median: float, sigma: float) -> float:
    """A log-normal draw."""
    return median * float(np.exp(sigma * rng.standard_normal()))


def _period(rng: Rng, median: float, sigma: float, frames: int) -> float:
    return float(np.clip(_spread(rng, median, sigma), 10, frames / 1.7))


def _wander(rng: Rng, frames: int, step: float) -> np.ndarray:
    """Noise of about unit size that changes over about `step` frames."""
    knots = int(frames / step) + 4
    times = (rng.random(knots) * 1.4 + 0.3).cumsum() * step - step
    return np.interp(np.arange(frames), times, rng.standard_normal(knots))


def _bursts(rng: Rng, frames: int, share: float, step: float) -> np.ndarray:
    """True in about `share` of the frames, in runs of about `step`."""
    return _wander(rng, frames, step) > -0.5 * np.log(share / (1 - share))


def _set(rng: Rng, period: float, rest: int, room: int) -> np.ndarray:
    """The true phase through one set: out, hold, back and wait, over and over."""
    count = max(1, min(int(_spread(rng, 8, 1.0)) + 1, int(room / period + 0.3)))
    shares = rng.dirichlet((6, 1.0, 6, 1.5))
    tempo = np.exp(rng.standard_normal((count, 1)) * rng.uniform(0.02, 0.2))
    tempo *= np.exp(np.linspace(-1, 1, count)[:, None] * rng.normal(0, 0.15))
    # (repetitions, 4): the frames of each one's out, hold, back and wait.
    spans = period * shares * tempo * np.exp(rng.standard_normal((count, 4)) * rng.uniform(0.03, 0.22))
    restless = rng.choice((0.0, 0.05, 0.25), p=(0.5, 0.35, 0.15))
    pauses = rng.random((count, 2)) < (restless / 2, restless)
    moves, holds = spans[:, ::2], spans[:, 1::2]  # views, through which `spans` is changed
    holds += pauses * period * rng.exponential(0.9, (count, 2))
    np.maximum(moves, 3, out=moves)
    times = np.concatenate([[0], spans.ravel().cumsum()])
    levels = [0] + [1, 1, 0, 0] * count
    away = np.interp(np.arange(int(times[-1]) + 2), times, levels)
    away = 0.5 - 0.5 * np.cos(np.pi * away)
    return 1 - away if rest else away


@dataclass(frozen=True)
class _Distortion:
    """How one signal follows the true phase. Noise is relative to a repetition of depth 1."""

    depth: float
    bend: float
    fold: float  # how far it turns back at one end of the movement; its sign says which end
    unevenness: float
    drift: float
    jitter: float

    @classmethod
    def draw(cls, rng: Rng, poor: bool, blind: bool, folds: float) -> Self:
        return cls(
            depth=rng.uniform(-0.1, 0.2) if blind else 1.0,
            bend=_spread(rng, 1, 0.35),
            fold=rng.choice((-1, 1)) * rng.uniform(0.1, 1.1) * (rng.random() < folds),
            unevenness=rng.uniform(0, 0.14),
            drift=_spread(rng, 0.13 if poor or blind else 0.04, 0.5),
            jitter=_spread(rng, 0.1 if poor else 0.014, 0.6),
        )

    def follow(self, rng: Rng, truth: np.ndarray, period: float, loudness: np.ndarray) -> np.ndarray:
        """About -0.5 to 0.5."""
        frames = len(truth)
        bent = truth**self.bend
        if self.fold:
            bent = bent - self.fold * (truth if self.fold > 0 else 1 - truth) ** 5
            bent = (bent - bent.min()) / max(np.ptp(bent), 0.5)
        low, high = (self.unevenness * _wander(rng, frames, period) for _ in range(2))
        noise = self.drift * (0.6 * _wander(rng, frames, period / 5 + 1) + _wander(rng, frames, 3 * period))
        noise += self.jitter * loudness * _wander(rng, frames, rng.uniform(1, 3))
        return self.depth * (low + (1 + high - low) * bent - 0.5) + noise


@dataclass(frozen=True)
class _Camera:
    """How one view of one person shows in the signals."""

    phase: _Distortion
    middle: float
    span: float  # of the phase's logits
    belief: tuple[float, float]  # at pose II and at pose I
    along: _Distortion
    place: float
    reach: float  # of `along`, with its sign
    across: float
    glitches: float  # the share of the frames in which the tracker may go wrong

    @classmethod
    def draw(cls, rng: Rng) -> Self:
        lost = rng.random() < 0.04  # the tracker makes up most of the body, as under a barbell
        poor = lost or rng.random() < 0.22
        blind_chance = 0.15 if poor else 0.06
        blind = rng.random() < (0.6 if lost else blind_chance)  # the phase does not show the repetitions
        shallow = blind or rng.random() < 0.3
        usual_belief = 0.3 if poor or blind else 1.8
        belief = rng.normal(-0.8 if lost else usual_belief, 1.4)
        glitches = rng.uniform(0.05, 0.5) if poor and rng.random() < 0.7 else 0.03 * rng.random() ** 3

        def draw_along() -> _Distortion:
            """At most one of the two curves is blind."""
            is_blind = not blind and rng.random() < (0.3 if poor else 0.05)
            return _Distortion.draw(rng, poor, is_blind, folds=0.06)

        return cls(
            phase=_Distortion.draw(rng, poor, blind, folds=0.12),
            middle=rng.normal(0, 1.2 if shallow else 0.6),
            span=rng.uniform(0.6, 3.6) if shallow else max(rng.normal(5.6, 1.2), 2),
            belief=(belief + rng.normal(0, 1), belief + rng.normal(0, 1)),
            along=draw_along(),
            place=rng.normal(0, 0.4),
            reach=_spread(rng, 1, 0.4) * (-1 if rng.random() < 0.2 else 1),
            across=_spread(rng, 0.5 if poor else 0.17, 0.4),
            glitches=rng.uniform(0.4, 0.85) if lost else glitches,
        )

    def film(self, rng: Rng, truth: np.ndarray, period: float) -> _Shot:
        frames = len(truth)
        loudness = np.exp(0.6 * _wander(rng, frames, 40) + rng.normal(0, 0.8) * (truth - 0.5))
        phase = self.middle + self.span * self.phase.follow(rng, truth, period, loudness)
        along = self.place + self.reach * self.along.follow(rng, truth, period, 0.7 * loudness)
        across = self.across * np.sqrt(loudness) * abs(self.reach)
        belief = np.interp(truth, (0, 1), self.belief) + rng.uniform(0.2, 1) * _wander(rng, frames, 25)
        belief += (0.15 + 5 * self.phase.jitter) * loudness * _wander(rng, frames, 2)
        if self.glitches > 0.004:
            wrong = _bursts(rng, frames, self.glitches, _spread(rng, 25, 0.8) + 2)
            wrong &= _bursts(rng, frames, rng.uniform(0.4, 0.95), rng.uniform(1, 6))
            step = _spread(rng, 5, 0.8) + 1
            wrong_phase = rng.normal(0, 1.2) + rng.uniform(0.5, 2) * _wander(rng, frames, step)
            phase = np.where(wrong, wrong_phase, phase)
            along = along + wrong * (rng.normal(0, 0.6) + 0.4 * _wander(rng, frames, step))
            belief, across = belief - wrong * rng.uniform(0, 4), across + wrong * rng.uniform(0.2, 1.2)
        found = np.ones(frames, bool)
        if rng.random() < 0.1 + 1.5 * self.glitches:
            found = ~_bursts(rng, frames, rng.uniform(0.02, 0.5), _spread(rng, 12, 0.9) + 1)
        if rng.random() < 0.04:  # the tracker loses the person in one of the two poses
            found &= np.abs(truth - rng.integers(2)) + 0.15 * _wander(rng, frames, period / 2) > 0.2
        is_phase_blind = self.phase.depth < 1
        lead = np.full(frames, np.sign(self.reach) if is_phase_blind else 0.0)
        return _Shot(phase, belief, along, across, found, truth, lead)


def _interlude(rng: Rng, frames: int, camera: _Camera, rest: int, period: float) -> _Shot:
    kind, nothing, outside = rng.random(), np.zeros(frames), np.full(frames, np.nan)
    if kind < 0.35:  # waiting in the starting pose, and fidgeting
        fidget = np.maximum(_wander(rng, frames, _spread(rng, 15, 0.5) + 1), 0) * rng.uniform(0, 0.24)
        waiting = replace(camera, phase=replace(camera.phase, fold=0), along=replace(camera.along, fold=0))
        shot = waiting.film(rng, np.abs(rest - fidget.clip(0, 0.4)), period)
        gestures = _spread(rng, 0.1, 0.9) * _wander(rng, frames, _spread(rng, 20, 0.5) + 2)
        return shot._replace(
            along=shot.along + gestures, across=shot.across + np.abs(gestures), truth=outside
        )
    if kind < 0.5:  # nobody
        return _Shot(
            phase=nothing,
            belief=nothing,
            along=nothing,
            across=nothing,
            found=nothing,
            truth=outside,
            lead=nothing,
        )
    # Talking, walking, setting up, or somebody else.
    step, shared = _spread(rng, 30, 0.7) + 2, rng.uniform(-1, 1)
    moves = _wander(rng, frames, step)
    loudness = _spread(rng, 0.25, 0.9) * np.exp(0.7 * _wander(rng, frames, 40))
    phase = rng.normal(0, 1.5) + _spread(rng, 0.9, 0.6) * moves
    phase += loudness * _wander(rng, frames, rng.uniform(1, 5))
    size = _spread(rng, 0.3, 0.7)
    along = rng.normal(0, 0.6) + size * (shared * moves + (1 - abs(shared)) * _wander(rng, frames, step))
    along += 0.25 * loudness * _wander(rng, frames, rng.uniform(1.5, 5))
    belief = rng.normal(-1.0, 1.9) + _wander(rng, frames, 25) + (0.2 + loudness) * _wander(rng, frames, 2)
    lost = rng.uniform(0.05, 0.7) if rng.random() < 0.35 else 1e-4
    found = ~_bursts(rng, frames, lost, _spread(rng, 15, 0.8) + 1)
    across = size * rng.uniform(0.4, 1.5) + 0.4 * loudness
    return _Shot(phase, belief, along, across, found, truth=outside, lead=nothing)
