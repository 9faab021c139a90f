"""RACnet's reference matrix, step by step in plain loops."""

from collections.abc import Sequence

import numpy as np

from replab_ml.methods.racnet.reference import DECAY, RADIUS


def reference_matrix(cycles: Sequence[tuple[int, int]], frames: int) -> np.ndarray:
    ones = np.zeros((frames, frames), np.float32)
    for frame in range(frames):
        ones[frame, frame] = 1
    for start, end in cycles:
        for other_start, other_end in cycles:
            steps = max(end - start, other_end - other_start, 1)
            for step in range(steps + 1):
                row = start + round(step * (end - start) / steps)
                column = other_start + round(step * (other_end - other_start) / steps)
                if 0 <= row < frames and 0 <= column < frames:
                    ones[row, column] = 1
    smooth = np.zeros_like(ones)
    for row in range(frames):
        for column in range(frames):
            if ones[row, column]:
                for y in range(max(row - RADIUS, 0), min(row + RADIUS + 1, frames)):
                    for x in range(max(column - RADIUS, 0), min(column + RADIUS + 1, frames)):
                        smooth[y, x] = max(smooth[y, x], DECAY ** (abs(y - row) + abs(x - column)))
    return smooth
