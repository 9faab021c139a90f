"""A clip's curve and matrix, as a line and as pictures."""

import base64
from dataclasses import dataclass

import numpy as np
lazy import cv2

WIDTH, HEIGHT = 1000, 100
RED = np.array([207, 34, 46])
WHITE = np.array([245, 245, 245])
BLUE = np.array([31, 95, 214])
DARK_GREEN = np.array([8, 70, 64])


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
    shares = (shown - low) / (high - low or 1)
    heights = HEIGHT * (1 - shares)  # an SVG's y runs downwards
    if len(heights) == 1:
        heights = heights.repeat(2)  # a line needs two points
    across = np.linspace(0, WIDTH, len(heights))
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, heights, strict=True))
    return Line(title.replace("_", " "), points, low, high, float(values[-1]), len(values))


def score_strip(curve: np.ndarray) -> str:
    """Red where the curve says pose I, and blue for pose II."""
    shown = np.nan_to_num(curve, nan=0.5)[_column_starts(len(curve), 4 * WIDTH)]
    channels = [np.interp(shown, (0, 0.5, 1), shades) for shades in zip(BLUE, WHITE, RED, strict=True)]
    row = np.stack(channels, axis=-1)
    return _png(row[np.newaxis])


def heat_map(matrix: np.ndarray) -> str:
    """For values from 0 to 1."""
    strength = np.clip(np.nan_to_num(matrix), 0, 1)[..., np.newaxis]
    return _png(WHITE + strength * (DARK_GREEN - WHITE))


def _column_starts(length: int, most: int) -> np.ndarray:
    return np.linspace(0, length, min(length, most), endpoint=False).astype(int)


def _png(rgb: np.ndarray) -> str:
    """A data URL for (height, width, 3)."""
    bgr = rgb[..., ::-1].astype(np.uint8)
    _, encoded = cv2.imencode(".png", bgr)
    return f"data:image/png;base64,{base64.b64encode(encoded.tobytes()).decode()}"
