"""Pixels and joints as signals in which only the subject moves."""

import numpy as np

from replab_ml.methods.cadence.components import Components, blocks, without_jolts
from replab_ml.methods.cadence.tempo import Signal
from replab_ml.time_series import bridge_gaps, despike, smooth
from replab_vision.flow.sequence import Flow

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, from 0 to 1 across the picture."""

_STILL = 0.01  # cells a frame: slower flow is the estimator's noise
_BRISK = 0.05  # cells a frame: faster flow is compressed, so that a large near thing does not hide the rest
_AGAINST_CAMERA = 0.5  # the correlation above which a cell's flow is put down to the camera
_GREY_NOISE = 1.5  # levels
_GREY_WEIGHT = 0.8
_FOLLOW_REACH = 15  # frames over which the subject's place is averaged
_FOUND_REACH = 10  # frames over which a lost skeleton loses its say
_HELD = 0.15  # of the change on both sides, below which a frame only repeats the one before
_LONGEST_HOLD = 8  # frames


def pixel_signals(flow: Flow, frames: np.ndarray, box: Box | None = None) -> list[Signal]:
    """Three views that fail in different ways: the cells' flow, the subject's, and the brightness."""
    rows, columns = flow.grey.shape[1:]
    down, across = np.mgrid[:rows, :columns].reshape(2, -1).astype(np.float32)
    places = np.stack([across - columns / 2, down - rows / 2]) / 10
    inside = cells_in(box, rows, columns)
    cells, subject, brightness = (Components(len(frames)) for _ in range(3))
    for block in blocks(len(frames)):
        part = flow[frames[block]]
        velocity = _less_overlays(cell_velocities(part), part.camera)
        speed = np.hypot(*velocity)
        noise = _STILL + 2 * np.median(speed, axis=1, keepdims=True)
        velocity, speed = velocity[..., inside], speed[:, inside]
        above_noise = speed / (speed + noise)
        moves = velocity * (above_noise / np.sqrt(speed + _BRISK))  # (2, frames, cells)
        cells.add(block, without_jolts(np.hstack(list(moves))))
        subject.add(block, without_jolts(_round_the_subject(moves, places[:, inside])))
        brightness.add(block, without_jolts(grey_change(part)[:, inside]))
    whole = np.ones(len(frames), np.float32)
    return [
        Signal(cells.values, whole),
        Signal(subject.values, whole),
        Signal(brightness.values, whole * _GREY_WEIGHT),
    ]


def joint_signal(points: np.ndarray) -> Signal:
    """From (frames, joints, axes) of any skeleton, with NaN where a joint was not seen."""
    values = points.reshape(len(points), -1).astype(np.float32)
    seen = np.isfinite(values)
    found = np.asarray(seen.any(axis=1))
    for column, known in enumerate(seen.T):
        values[:, column] = bridge_gaps(values[:, [column]], known)[:, 0] if known.any() else 0
    velocity = np.diff(despike(values), axis=0, prepend=values[:1])
    # A hidden joint jumps about, and must not drown the ones that are seen.
    jitter = np.abs(np.diff(velocity, axis=0, prepend=velocity[:1])).mean(axis=0)
    velocity /= jitter + jitter.mean() + 1e-12
    components = Components(len(points))
    for block in blocks(len(points)):
        components.add(block, without_jolts(velocity[block]))
    return Signal(components.values, smooth(found.astype(np.float32), _FOUND_REACH), is_jittery=True)


def fresh_frames(change: np.ndarray) -> np.ndarray:
    """The frames that are no copy of the one before, given how much each one changes.

    Converting a frame rate repeats frames in a regular pattern, which would pass for the movement's tempo.
    """
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(change, _LONGEST_HOLD), _LONGEST_HOLD)
    largest = windows.max(axis=1)
    before, after = largest[: len(change)], largest[_LONGEST_HOLD + 1 :]  # the windows beside each frame
    return np.flatnonzero(change >= _HELD * np.minimum(before, after))


def pixel_change(flow: Flow) -> np.ndarray:
    """(frames,): how much moves into each frame, the camera included."""
    own = np.zeros(len(flow), np.float32)
    for block in blocks(len(flow)):
        own[block] = np.sqrt(np.square(flow[block].velocity()).mean(axis=(1, 2, 3)))
    return own + np.abs(flow.camera).sum(axis=1)


def cells_in(box: Box | None, rows: int, columns: int) -> np.ndarray | slice:
    if box is None:
        return slice(None)
    left, top, right, bottom = box
    inside = np.zeros((rows, columns), bool)
    first_row, first_column = min(int(top * rows), rows - 1), min(int(left * columns), columns - 1)
    inside[first_row : int(bottom * rows) + 1, first_column : int(right * columns) + 1] = True
    return np.flatnonzero(inside)


def cell_velocities(flow: Flow) -> np.ndarray:
    """(2, frames, cells): across, then down."""
    return np.moveaxis(flow.velocity().reshape(len(flow), -1, 2), 2, 0).copy()


def _less_overlays(velocity: np.ndarray, camera: np.ndarray) -> np.ndarray:
    """Black bars and captions stay put while the camera moves, and so seem to move against it."""
    for cells, shift in zip(velocity, (camera - camera.mean(axis=0)).T, strict=True):
        together, energy = shift @ cells, shift @ shift + 1e-9
        correlation = together / np.sqrt(energy * np.square(cells).sum(axis=0) + 1e-20)
        # Never more than the camera's own shift, which on a tripod is only a faint echo of the subject.
        cells -= np.outer(shift, (together / energy).clip(-1, 0) * (correlation < -_AGAINST_CAMERA))
    return velocity


def grey_change(flow: Flow) -> np.ndarray:
    grey = flow.grey.reshape(len(flow), -1).astype(np.float32)
    change = np.diff(grey, axis=0, prepend=grey[:1])
    change -= np.median(change, axis=1, keepdims=True)  # flicker, and the camera's exposure
    size = np.abs(change)
    return change * size / (size + _GREY_NOISE) / np.sqrt(size + 4)


def _round_the_subject(moves: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Flow in each of four directions, pooled in a window that follows what moves: it survives travel."""
    presence = smooth(moves[0] ** 2 + moves[1] ** 2, _FOLLOW_REACH) ** 2
    presence /= presence.sum(axis=1, keepdims=True) + 1e-20
    x, y = (axis - (presence @ axis)[:, None] for axis in places)  # (frames, cells), from the subject
    spread = np.sqrt((presence * (x * x + y * y)).sum(axis=1, keepdims=True)) + 0.1
    x, y = x / spread, y / spread
    window = np.exp(-np.minimum(x * x + y * y, 80) / 4) / spread
    # (frames, 6, cells): Hermite polynomials up to the second order, which tell where in the window flow is.
    shapes = np.stack([np.ones_like(x), x, y, x * y, 0.7 * (x * x - 1), 0.7 * (y * y - 1)], axis=1)
    (right, down), (left, up) = moves.clip(0), (-moves).clip(0)
    directions = np.stack([right, down, left, up], axis=2) * window[..., None]  # (frames, cells, 4)
    return (shapes @ directions).reshape(len(x), -1)
