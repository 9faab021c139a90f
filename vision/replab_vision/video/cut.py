"""Cutting spans out of a video by its frames' own timestamps."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path

from replab_core.progress import Progress, ignore_progress
from replab_vision.video.limits import MAX_SIDE
from replab_vision.video.probe import probe
from replab_vision.video.reader import read_frames
from replab_vision.video.writer import COPY_CRF, VideoWriter

Span = tuple[float, float]
_ROUNDING = 1e-3  # tables and containers round their seconds
_MAY_END_EARLY = 0.25  # seconds; sound often outlasts the picture, and spans were read off a player


def cut_spans(
    path: Path, targets: Mapping[Span, Path], shown_as: str = "", progress: Progress = ignore_progress
) -> dict[Span, float]:
    """Write the frames with start ≤ time < end of each span to its file, decoding once.

    It gives, for each span that was written, the time at which the video ends if that is inside the span,
    and else the span's end. A span with no frame has no entry and no file.
    """
    rate = probe(path, shown_as).playable_rate
    last = max(end for _, end in targets)
    writers: dict[Span, VideoWriter] = {}
    first_times: dict[Span, float] = {}
    with ExitStack() as stack:
        for frame in stack.enter_context(closing(read_frames(path, shown_as))):
            time = frame.time + _ROUNDING
            if time >= last:
                break
            progress(time / last, "Cutting")
            for span in [(start, end) for start, end in targets if start <= time < end]:
                if span not in writers:
                    writers[span] = stack.enter_context(VideoWriter(targets[span], rate, crf=COPY_CRF))
                    first_times[span] = frame.time
                picture = frame.yuv(frame.geometry.fitted(MAX_SIDE, MAX_SIDE))
                writers[span].write(picture, frame.time - first_times[span])
    read_until = frame.time + 1 / rate
    return {(start, end): end if end <= read_until + _MAY_END_EARLY else read_until for start, end in writers}
