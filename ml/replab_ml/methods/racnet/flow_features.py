"""The features that take the backbone's place when RACnet reads optical flow.

A few videos show too few scenes to learn what things look like, so nothing here says what moves or where.
A clip is reduced to its own main movements, and to how like themselves they are some time later.
"""

import numpy as np
from scipy.linalg import eigh
from scipy.ndimage import uniform_filter1d

from replab_ml.time_series import sample_at, smooth
from replab_vision.flow.sequence import Flow

_COMPONENTS = 8  # of each of the two streams: the velocities, and the changes of brightness
_SHOWN = 3  # components that the network sees themselves, and not only through their similarity
_WINDOW = 512  # frames that share their principal components
_FAST = 0.05  # cells a frame: faster movement is compressed, so that one blur cannot outweigh the rest
_GREY_STEP = 4  # the same for a cell's brightness
_STILL = 0.1  # movement well below this is not magnified
_USUAL_OVER = 61  # steps
_LAGS = np.unique(np.geomspace(2, 96, 22).round().astype(int)).tolist()
REACH = 2 * (_USUAL_OVER + _LAGS[-1])
"""A step's features depend on no more than this many steps to either side."""


def travelled(flow: Flow) -> np.ndarray:
    """(frames, 2 × components): how far each main movement has come since the first frame.

    The difference between two rows is the movement between them, so it can be played at any tempo.
    """
    moves = np.zeros((len(flow), 2, _COMPONENTS))
    weights = np.zeros((len(flow), 1, 1))
    for start in range(0, max(len(flow) - _WINDOW // 2, 1), _WINDOW // 2):
        span = slice(start, start + _WINDOW)
        found = np.stack([_principal_components(stream) for stream in _streams(flow[span])], axis=1)
        # A component's sign is arbitrary, so it is chosen to agree with the window before.
        found *= np.where((found * moves[span]).sum(axis=0) < 0, -1, 1)
        taper = np.hanning(len(found))[:, None, None] + 1e-3
        moves[span] += taper * found
        weights[span] += taper
    return (moves / weights).reshape(len(flow), 2 * _COMPONENTS).cumsum(axis=0)


def _streams(flow: Flow) -> tuple[np.ndarray, np.ndarray]:
    """Each (frames, values)."""
    grey = flow.grey.astype(np.float32)
    velocity, change = flow.velocity() / _FAST, np.diff(grey, axis=0, prepend=grey[:1]) / _GREY_STEP
    return np.arcsinh(velocity).reshape(len(flow), -1), np.arcsinh(change).reshape(len(flow), -1)


def _principal_components(stream: np.ndarray) -> np.ndarray:
    """(frames, values) to (frames, components), the largest first."""
    stream = stream - smooth(stream, _USUAL_OVER)
    energy = np.square(stream).sum(axis=1, keepdims=True)
    stream = stream * np.sqrt(np.minimum(2 * np.median(energy) / (energy + 1e-6), 1))  # cuts and jolts
    steady = smooth(stream, 1)  # a movement outlasts a frame, and noise does not
    kept = min(_COMPONENTS, len(stream))
    _, courses = eigh(steady @ steady.T, subset_by_index=(len(stream) - kept, len(stream) - 1))
    directions = steady.T @ courses[:, ::-1]
    directions /= np.linalg.norm(directions, axis=0) + 1e-6
    return np.pad(stream @ directions, ((0, 0), (0, _COMPONENTS - kept)))


def moves_at(travel: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """(steps, 2, components): the movement into each of the frames, which may be fractional."""
    places = sample_at(travel, frames)
    return np.diff(places, axis=0, prepend=places[:1]).reshape(len(frames), 2, -1).astype(np.float32)


def filmed_anew(moves: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The components mixed and reweighted as another scene might give them, with noise and other movement."""
    mixing = np.eye(_COMPONENTS) + random.normal(0, random.uniform(0, 0.35), (2, _COMPONENTS, _COMPONENTS))
    mixing *= random.choice((-1, 1), (2, 1, _COMPONENTS)) * random.lognormal(0, 0.3, (2, 1, _COMPONENTS))
    mixed = (moves.swapaxes(0, 1) @ mixing).swapaxes(0, 1)
    noise = smooth(random.standard_normal(moves.shape), int(random.integers(0, 8)))
    loudness = random.lognormal(-1.1, 0.7, (2, 1)) * random.lognormal(0, 0.5, (2, _COMPONENTS))
    return (mixed + noise / noise.std() * loudness * mixed.std(axis=(0, 2))[:, None]).astype(np.float32)


def flow_features(moves: np.ndarray) -> np.ndarray:
    """(steps, 2, components) to (steps, features)."""
    velocities = _standardised(smooth(moves, 1) + moves, _STILL)
    places = _standardised(velocities.cumsum(axis=0), 1)
    parts = [2 * velocities[..., :_SHOWN], 2 * places[..., :_SHOWN]]
    parts += [_likeness(velocities, lag)[..., None] for lag in _LAGS]
    return np.concatenate(parts, axis=-1, dtype=np.float32).reshape(len(moves), -1)


def _standardised(values: np.ndarray, least: float) -> np.ndarray:
    """Centred over time, and with each stream's length about 1."""
    values = values - uniform_filter1d(values, _USUAL_OVER, axis=0)
    energy = uniform_filter1d(np.square(values).sum(axis=-1, keepdims=True), _USUAL_OVER, axis=0)
    return values / np.sqrt(energy.clip(0) + least**2)


def _likeness(velocities: np.ndarray, lag: int) -> np.ndarray:
    """(steps, 2): each stream's correlation with itself `lag` steps on, near each step. 0 in a short clip."""
    steps = len(velocities)
    products = np.einsum("tsc,tsc->ts", velocities[lag:], velocities[: max(steps - lag, 0)])
    if not len(products):
        return np.zeros((steps, 2), np.float32)
    nearest_pair = (np.arange(steps) - lag // 2).clip(0, len(products) - 1)
    return uniform_filter1d(products, max(lag, 24), axis=0)[nearest_pair]
