"""A whole copy of a damaged video."""

from contextlib import closing
from pathlib import Path

from replab_core.progress import Progress, ignore_progress
from replab_vision.video.damage import Damage
from replab_vision.video.limits import MAX_SIDE
from replab_vision.video.probe import probe
from replab_vision.video.reader import read_frames
from replab_vision.video.writer import COPY_CRF, VideoWriter


def repair_video(
    path: Path, target: Path, shown_as: str = "", progress: Progress = ignore_progress
) -> Damage:
    """Write an mp4 of the frames that decode, each at its own time, and tell what was lost.

    The frames are encoded again, since decoders hide damage in different ways and would number them so.
    """
    damage = Damage()
    rate = probe(path, shown_as, damaged_ok=True).playable_rate
    frames = read_frames(path, shown_as, progress, "Repairing", damage=damage)
    with closing(frames), VideoWriter(target, rate, crf=COPY_CRF, threaded=True) as writer:
        for frame in frames:
            writer.write(frame.yuv(frame.geometry.fitted(MAX_SIDE, MAX_SIDE)), frame.time)
    return damage
