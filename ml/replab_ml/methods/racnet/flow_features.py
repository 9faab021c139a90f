"""The features that take the backbone's place when RACnet reads optical flow.

A few videos show too few scenes to learn what things look like, so nothing here says what moves or where.
A clip is reduced to its own main movements, and to how like themselves they are some time later.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from replab_ml.methods.cadence.signals import pixel_signals
from replab_ml.time_series import sample_at, smooth
from replab_vision.flow.sequence import Flow

_COMPONENTS = 8  # of each stream: a view of the movement, such as its flow or its changes of brightness
_SHOWN = 4  # components that the network sees themselves, and not only through their similarity
_WINDOW = 512  # frames that share their principal components
_STILL = 0.02  # movement well below this is not magnified
_REORDERED_SHARE = 0.2
_USUAL_OVER = 61  # steps
_LAGS = np.unique(np.geomspace(2, 110, 30).round().astype(int)).tolist()
REACH = 3 * (_USUAL_OVER + _LAGS[-1])
"""A step's features depend on no more than this many steps to either side."""


def travelled(flow: Flow) -> np.ndarray:
    """(frames, streams × components): how far each main movement has come since the first frame.

    The difference between two rows is the movement between them, so it can be played at any tempo.
    """
    streams = [signal.velocity for signal in pixel_signals(flow, np.arange(len(flow)))]
    moves = np.zeros((len(flow), len(streams), _COMPONENTS))
    weights = np.zeros((len(flow), 1, 1))
    for start in range(0, max(len(flow) - _WINDOW // 2, 1), _WINDOW // 2):
        span = slice(start, start + _WINDOW)
        found = np.stack([_principal_components(stream[span]) for stream in streams], axis=1)
        # A component's sign is arbitrary, so it is chosen to agree with the window before.
        found *= np.where((found * moves[span]).sum(axis=0) < 0, -1, 1)
        taper = np.hanning(len(found))[:, None, None] + 1e-3
        moves[span] += taper * found
        weights[span] += taper
    return (moves / weights).reshape(len(flow), -1).cumsum(axis=0)


def _principal_components(stream: np.ndarray) -> np.ndarray:
    """(frames, values) to (frames, components), the largest first."""
    stream = stream - smooth(stream, _USUAL_OVER)
    steady = smooth(stream, 2)  # a movement outlasts a few frames, and noise does not
    _, directions = np.linalg.eigh(steady.T @ steady)
    largest_first = directions[:, ::-1]
    return stream @ largest_first[:, :_COMPONENTS]


def moves_at(travel: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """(steps, streams, components): the movement into each of the frames, which may be fractional."""
    places = sample_at(travel, frames)
    moves = np.diff(places, axis=0, prepend=places[:1])
    return moves.reshape(len(frames), -1, _COMPONENTS).astype(np.float32)


def filmed_anew(moves: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The components mixed and reweighted as another scene might give them, with noise and other movement."""
    _, streams, components = moves.shape
    mixing = np.eye(components) + random.normal(0, random.uniform(0, 0.25), (streams, components, components))
    gains = random.lognormal(0, 0.3, (streams, 1, components))
    mixing *= gains * random.choice((-1, 1), gains.shape)
    mixed = (moves.swapaxes(0, 1) @ mixing).swapaxes(0, 1)
    if random.random() < _REORDERED_SHARE:  # the largest movement need not be the one that repeats slowest
        mixed[..., :_SHOWN] = mixed[..., random.permutation(_SHOWN)]
    noise = smooth(random.standard_normal(moves.shape, np.float32), int(random.integers(0, 8)))
    loudness = random.lognormal(-1.4, 0.8, (streams, 1)) * random.lognormal(0, 0.5, (streams, components))
    return (mixed + noise / noise.std() * loudness * mixed.std(axis=(0, 2))[:, None]).astype(np.float32)


def flow_features(moves: np.ndarray) -> np.ndarray:
    """(steps, streams, components) to (steps, features)."""
    velocities = _standardised(smooth(moves, 1) + moves, _STILL)
    places = _standardised(velocities.cumsum(axis=0), 1)
    likeness = np.stack([_likeness(velocities, lag) for lag in _LAGS], axis=-1)
    # Only the best stream and the streams' mean are shown, since any of them may be the one that fails.
    parts = (velocities[..., :_SHOWN], places[..., :_SHOWN], likeness.mean(axis=1), likeness.max(axis=1))
    return 2 * np.concatenate([part.reshape(len(moves), -1) for part in parts], axis=1, dtype=np.float32)


def _standardised(values: np.ndarray, least: float) -> np.ndarray:
    """Centred over time, and with each stream's length about 1."""
    values = values - uniform_filter1d(values, _USUAL_OVER, axis=0)
    energy = uniform_filter1d(np.square(values).sum(axis=-1, keepdims=True), _USUAL_OVER, axis=0)
    return values / np.sqrt(energy.clip(0) + least**2)


def _likeness(velocities: np.ndarray, lag: int) -> np.ndarray:
    """(steps, streams): each one's correlation with itself `lag` steps on, nearby. 0 in a short clip."""
    steps = len(velocities)
    products = np.einsum("tsc,tsc->ts", velocities[lag:], velocities[: max(steps - lag, 0)])
    if not len(products):
        return np.zeros(velocities.shape[:2], np.float32)
    nearest_pair = (np.arange(steps) - lag // 2).clip(0, len(products) - 1)
    return uniform_filter1d(products, max(2 * lag, 40), axis=0)[nearest_pair]
