"""Tells the subject's movement from the camera's, and from flow that has too little texture to be true."""

import numpy as np

_FITS = 3
_LEAST_TRUST = 0.02  # of a blank cell, in the fit of the camera's movement
_OWN_TEXTURE, _MEAN_TEXTURE = 0.15, 0.05  # shares of each, below which a direction shows no movement


def separate(velocity: np.ndarray, texture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells' own velocity, shaped like `velocity`, and the camera's (frames, 2).

    `velocity` is (frames, rows, columns, 2). `texture` is (frames, rows, columns, 3): the structure tensor,
    which is the local mean of the brightness gradient's products xx, xy and yy.
    """
    frames, rows, columns, _ = velocity.shape
    flow = np.moveaxis(velocity.reshape(frames, -1, 2), 2, 0).copy()  # (2, frames, cells)
    xx, xy, yy = np.moveaxis(texture.reshape(frames, -1, 3), 2, 0).copy()  # each (frames, cells)
    # Flow along an edge or on a blank wall is a guess. Solving (T + doubt) v' = T v keeps only the rest.
    doubt = _OWN_TEXTURE * (xx + yy) + _MEAN_TEXTURE * (xx + yy).mean(axis=1, keepdims=True) + 1e-3
    determinant = (xx + doubt) * (yy + doubt) - xy * xy
    # The solution is v' = K v, with K = [[keep_x, keep_xy], [keep_xy, keep_y]].
    keep_x = 1 - doubt * (yy + doubt) / determinant
    keep_y = 1 - doubt * (xx + doubt) / determinant
    keep_xy = doubt * xy / determinant
    trust = keep_x * keep_y - keep_xy**2 + _LEAST_TRUST  # K's determinant is 0 on an edge or a blank wall
    (x, y), camera = _less_camera(flow, trust, rows, columns)
    own = np.stack([keep_x * x + keep_xy * y, keep_xy * x + keep_y * y], axis=-1)
    return own.reshape(velocity.shape), camera


def _less_camera(
    flow: np.ndarray, trust: np.ndarray, rows: int, columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """Takes off the pan, turn and zoom that most cells share. `flow` is (2, frames, cells)."""
    down, across = np.mgrid[:rows, :columns].reshape(2, -1)
    # (3, cells): the camera's flow is a constant, which is the pan, plus a slope across and a slope down.
    terms = np.array([np.ones_like(down), across / columns - 0.5, down / rows - 0.5], np.float32)
    products = (terms[:, None] * terms).reshape(9, -1)  # of each pair of terms, for the normal equations
    middle = rows * columns // 2  # the median's place among the sorted cells
    own = flow - np.sort(flow, axis=2)[..., middle, None]
    for _ in range(_FITS):  # least squares, weighted against the cells that disagree
        squares = own[0] ** 2 + own[1] ** 2
        median_square = np.sort(squares, axis=1)[:, middle, None]
        weights = trust / (1 + squares / (median_square + 1e-6)) ** 2
        normal = (weights @ products.T).reshape(-1, 3, 3) + 1e-3 * np.eye(3, dtype=np.float32)
        fitted = np.linalg.solve(normal, ((flow * weights) @ terms.T)[..., None])[..., 0]  # (2, frames, 3)
        own = flow - fitted @ terms
    pan = fitted[..., 0]
    return own, pan.T
