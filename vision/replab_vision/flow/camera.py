"""Tells the subject's movement from the camera's, and from flow that the picture cannot vouch for."""

import numpy as np

_FITS = 3
_OWN_TEXTURE, _MEAN_TEXTURE = 0.15, 0.05  # shares of each, below which a direction shows no movement


def separate(velocity: np.ndarray, texture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells' own velocity, shaped like `velocity`, and the camera's (frames, 2).

    `velocity` is (frames, rows, columns, 2). `texture` is (frames, rows, columns, 3): the structure tensor,
    which is the local mean of the brightness gradient's products xx, xy and yy.
    """
    frames, rows, columns, _ = velocity.shape
    flow = np.moveaxis(velocity.reshape(frames, -1, 2), 2, 0).copy()
    xx, xy, yy = np.moveaxis(texture.reshape(frames, -1, 3), 2, 0).copy()
    # Flow along an edge or on a blank wall is a guess. Solving (T + doubt) v' = T v keeps only the rest.
    doubt = _OWN_TEXTURE * (xx + yy) + _MEAN_TEXTURE * (xx + yy).mean(axis=1, keepdims=True) + 1e-3
    determinant = (xx + doubt) * (yy + doubt) - xy * xy
    keep_x, keep_y = 1 - doubt * (yy + doubt) / determinant, 1 - doubt * (xx + doubt) / determinant
    across = doubt * xy / determinant
    (x, y), camera = _less_camera(flow, keep_x * keep_y - across**2 + 0.02, rows, columns)
    own = np.stack([keep_x * x + across * y, across * x + keep_y * y], axis=-1)
    return own.reshape(velocity.shape), camera


def _less_camera(
    flow: np.ndarray, trust: np.ndarray, rows: int, columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """Takes off the pan, turn and zoom that most cells share. `flow` is (2, frames, cells)."""
    down, across = np.mgrid[:rows, :columns].reshape(2, -1)
    terms = np.array([np.ones_like(down), across / columns - 0.5, down / rows - 0.5], np.float32)
    products = (terms[:, None] * terms).reshape(9, -1)
    middle = rows * columns // 2
    own = flow - np.sort(flow, axis=2)[..., middle, None]
    for _ in range(_FITS):  # least squares, weighted against the cells that disagree
        squares = own[0] ** 2 + own[1] ** 2
        weights = trust / (1 + squares / (np.sort(squares, axis=1)[:, middle, None] + 1e-6)) ** 2
        normal = (weights @ products.T).reshape(-1, 3, 3) + 1e-3 * np.eye(3, dtype=np.float32)
        fitted = np.linalg.solve(normal, ((flow * weights) @ terms.T)[..., None])[..., 0]
        own = flow - fitted @ terms
    return own, fitted[..., 0].T
