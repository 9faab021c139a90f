"""A clip's curve and matrix, as a line and as pictures."""

import base64
from dataclasses import dataclass

import numpy as np

WIDTH, HEIGHT = 1000, 100
RED, WHITE, BLUE = np.array([(207, 34, 46), (245, 245, 245), (31, 95, 214)])


@dataclass(frozen=True)
class Line:
    title: str
    points: str
    low: float
    high: float
    last: float
    steps: int


def line(title: str, values: np.ndarray, reaching: float = 0) -> Line:
    """The axis takes in 0 and `reaching`, so that a flat curve looks flat."""
    values = np.nan_to_num(values)
    low, high = min(float(values.min()), 0), max(float(values.max()), reaching)
    # A long curve keeps each column's highest value, so that no peak is lost.
    shown = np.maximum.reduceat(values, _column_starts(len(values), 2 * WIDTH))
    heights = np.resize(HEIGHT * (1 - (shown - low) / (high - low or 1)), max(len(shown), 2))
    across = np.linspace(0, WIDTH, len(heights))
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, heights, strict=True))
    return Line(title.replace("_", " "), points, low, high, float(values[-1]), len(values))


def score_strip(curve: np.ndarray) -> str:
    """Red where the curve says pose I, and blue for pose II."""
    shown = np.nan_to_num(curve, nan=0.5)[_column_starts(len(curve), 4 * WIDTH)]
    channels = [np.interp(shown, (0, 0.5, 1), shades) for shades in zip(BLUE, WHITE, RED, strict=True)]
    return _png(np.stack(channels, axis=-1)[None])


def heat_map(matrix: np.ndarray) -> str:
    """For values from 0 to 1."""
    return _png(WHITE + np.clip(np.nan_to_num(matrix), 0, 1)[..., None] * (np.array([8, 70, 64]) - WHITE))


def _column_starts(length: int, most: int) -> np.ndarray:
    return np.linspace(0, length, min(length, most), endpoint=False).astype(int)


def _png(rgb: np.ndarray) -> str:
    import cv2  # slow to import, and only a clip's result page needs it

    encoded = cv2.imencode(".png", rgb[..., ::-1].astype(np.uint8))[1]
    return f"data:image/png;base64,{base64.b64encode(encoded.tobytes()).decode()}"
