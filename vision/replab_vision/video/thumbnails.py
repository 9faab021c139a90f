"""Evenly spaced thumbnails of a video whose length is not known until it ends."""

import numpy as np

from replab_vision.video.frame import Frame

MAX_TILES = 256
COLUMNS = 16
_TILE_BOUNDS = (128, 72)
_FIRST_STEP = 4


class SpriteSheet:
    """Tile k shows frame k × step. A full sheet drops every second tile and doubles its step."""

    def __init__(self) -> None:
        self._tiles: list[np.ndarray] = []
        self._step = _FIRST_STEP

    def offer(self, frame: Frame) -> None:
        if frame.index % self._step:
            return
        if len(self._tiles) == MAX_TILES:
            self._tiles, self._step = self._tiles[::2], self._step * 2
        self._tiles.append(frame.rgb(frame.geometry.fitted(*_TILE_BOUNDS)))

    def layout(self) -> dict[str, int]:
        height, width = self._tiles[0].shape[:2]
        count = len(self._tiles)
        columns = min(count, COLUMNS)
        return {
            "tile_width": width,
            "tile_height": height,
            "columns": columns,
            "count": count,
            "step": self._step,
        }

    def pixels(self) -> np.ndarray:
        columns = self.layout()["columns"]
        blanks = -len(self._tiles) % columns  # to fill the last row
        tiles = self._tiles + [np.zeros_like(self._tiles[0])] * blanks
        rows = [np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)]
        return np.vstack(rows)
