"""RACnet's frozen backbone, and the cache of its features. Only `swin` and `weights` import torch."""

GRID, CHANNELS = 7, 768
BYTES_PER_FRAME = GRID * GRID * CHANNELS * 2  # in half precision


def cache_bytes(frames: int) -> int:
    """The disk space that the features of so many frames take."""
    return frames * BYTES_PER_FRAME
