"""Brings a clip to the tempo that the networks know best, whatever its frame rate or speed.

They count well from about 23 to 128 frames a repetition. So a clip is first read at a few very different
speeds. The one that explains most of it gives the period, and the clip is then read at the matching speed.
"""

from typing import NamedTuple

import numpy as np

from replab_ml.methods.phasenet.reading import Learned, Reader, Reading
from replab_ml.time_series import sample_at
from replab_vision.pose.sequence import PoseSequence
from replab_vision.video.limits import USUAL_RATE

PERIOD = 55  # frames
# The clip's frames for each frame that is read. Coarse steps come last: they make fast movement look slow.
_STEPS = (1, 1 / 3, 3, 9)
_SHORT, _LONG = 20, 200  # frames that are read: a repetition beyond these is not trusted in full
_FAST = 28  # the clip's frames
_PARTLY_EXPLAINED, _WELL_EXPLAINED = 0.15, 0.4
_MANY, _UNCLEAR = 20, 0.55  # repetitions, and their mean confidence
_CALMING_STEP = 4  # at which a track's flutter passes for jitter
_USUAL_PERIOD = 70  # the clip's frames
_SURPRISE = 0.03  # a period e times as long or short as that must explain this much more of the clip
_STEP_LIMITS = (1 / 6, 32)
_NEAR_ENOUGH = 1.2


class Retimed(NamedTuple):
    frames: np.ndarray  # the clip's frame for each one that is read; they may be fractional
    reader: Reader


class _Tempo(NamedTuple):
    explained: float  # the share of the clip that lies in clear repetitions
    period: float  # in the clip's frames


def at_usual_rate(learned: Learned, poses: PoseSequence) -> Retimed:
    """Every frame, or every few of a fast camera's."""
    step = 1
    if poses.timestamps is not None and len(poses) > 1:
        gap = np.median(np.diff(poses.timestamps))
        if gap > 0:
            step = max(round(1 / (gap * USUAL_RATE)), 1)
    return _retimed(learned, poses, step)


def at_known_tempo(learned: Learned, poses: PoseSequence, period: float) -> Retimed:
    """So that a repetition takes about `period` frames. A file's own rate may be untrue, and is not used."""
    tried: dict[float, Retimed] = {}  # by step, so 1 is the clip at its own speed
    tempos: dict[float, _Tempo] = {}
    for step in _STEPS:
        if step < 1 and tempos[1].explained > _PARTLY_EXPLAINED and tempos[1].period > 2 * _SHORT:
            continue  # the dearest reading, and only fast movement needs it
        tried[step] = _retimed(learned, poses, step)
        tempo = _tempo(tried[step].reader, step)
        if step < 1 and tempo.period > _FAST:
            continue  # magnified jitter: repetitions this slow would have shown before
        tempos[step] = tempo
        if tempo.explained > _WELL_EXPLAINED and tempo.period > _SHORT * step:
            break
    best = max(tempos.values(), key=_worth)
    if _worth(best) <= 0:
        as_filmed = tried[1]
        is_flutter = _is_flutter(_known(as_filmed.reader))
        return _retimed(learned, poses, _CALMING_STEP) if is_flutter else as_filmed
    wanted = float(np.clip(best.period / period, *_STEP_LIMITS))
    for step, retimed in tried.items():
        if max(step / wanted, wanted / step) < _NEAR_ENOUGH:
            return retimed
    return _retimed(learned, poses, wanted)


def _worth(tempo: _Tempo) -> float:
    """A poor track shows faint repetitions at any tempo, so an unusual one needs better evidence."""
    return tempo.explained - _SURPRISE * np.log(tempo.period / _USUAL_PERIOD) ** 2


def _retimed(learned: Learned, poses: PoseSequence, step: float) -> Retimed:
    first = poses.found.argmax() % step  # so that a frame with a pose is among them
    frames = np.arange(first, len(poses) - 1 + 1e-6, step)
    return Retimed(frames, Reader(learned, poses_at(poses, frames)))


def _known(reader: Reader) -> Reading:
    return reader.read(reader.likeliest(1))


def _is_flutter(reading: Reading) -> bool:
    """A tracker that flips between two guesses gives, if it does so slowly, many unclear repetitions."""
    return len(reading.repetitions) > _MANY and reading.clarity < _UNCLEAR


def _tempo(reader: Reader, step: float) -> _Tempo:
    known, unknown = _known(reader), reader.read(None)
    as_known = _tempo_of(known, step, trust=0.7 + 0.3 * known.familiarity)
    as_unknown = _tempo_of(unknown, step, trust=0.8)
    return max(as_known, as_unknown)  # the one that explains more


def _tempo_of(reading: Reading, step: float, trust: float) -> _Tempo:
    if not reading.repetitions or _is_flutter(reading):
        return _Tempo(0, np.inf)
    lengths = np.array([each.end - each.start for each in reading.repetitions])
    explained = np.minimum(lengths, _LONG) @ reading.confidences**2 / len(reading.curve)
    trust *= len(lengths) / (len(lengths) + 0.5)  # almost any movement can pass for a single repetition
    return _Tempo(trust * explained, step * float(np.median(lengths)))


def poses_at(poses: PoseSequence, frames: np.ndarray) -> PoseSequence:
    """The poses at fractional frames. Beside a frame with no pose, the nearer frame is taken as it is."""
    frames = frames.clip(0, len(poses) - 1)
    landmarks = poses.landmarks[frames.round().astype(int)]
    if (frames % 1 == 0).all():
        return PoseSequence(landmarks, poses.space)
    blended = sample_at(poses.landmarks.reshape(len(poses), -1), frames).reshape(landmarks.shape)
    return PoseSequence(np.where(np.isfinite(blended), blended, landmarks), poses.space)
