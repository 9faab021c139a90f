"""Poses from every frame of a video."""

import threading
from array import array
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import closing, nullcontext
from pathlib import Path

import numpy as np

from replab_core.cores import core_count
from replab_core.errors import UserError
from replab_core.progress import Progress, ignore_progress
from replab_vision.pose.engines import load_engine
from replab_vision.pose.people import Subject
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.pose.skeleton import JOINT_COUNT
from replab_vision.video.ahead import read_ahead
from replab_vision.video.frame import Frame
from replab_vision.video.probe import probe
from replab_vision.video.reader import read_frames
from replab_vision.video.stills import pick_frames

_NOBODY = np.tile([np.nan, np.nan, np.nan, 0], (JOINT_COUNT, 1))  # x, y, z and visibility
_REPORT_EVERY = 16  # frames
_FILES_TO_BALANCE = 6  # for each core
_STEP = "Finding poses"


def extract_poses(
    path: Path,
    progress: Progress = ignore_progress,
    *,
    shown_as: str = "",
    engine: str = "",
    subject: Subject | None = None,
    alone: bool = True,
    threads: int = 1,
) -> PoseSequence:
    """`alone` says that no other video is being worked on, so decoding may take a second core."""
    seconds = probe(path, shown_as).seconds
    with closing(read_frames(path, shown_as)) as frames:
        return track_frames(
            frames, seconds, progress, engine=engine, subject=subject, alone=alone, threads=threads
        )


def track_frames(
    frames: Iterator[Frame],
    seconds: float,
    progress: Progress,
    *,
    engine: str = "",
    subject: Subject | None = None,
    alone: bool = True,
    threads: int = 1,
    spread: bool = False,
) -> PoseSequence:
    """A pose for each frame given, which may be only some of a video's.

    `spread` runs the network on every core. It is for counting: the poses depend a little on the cores.
    """
    workers = core_count() if spread and alone else 1
    times, values = array("d"), array("f")

    def timed(source: Iterator[Frame]) -> Iterator[Frame]:
        for frame in source:
            times.append(frame.time)
            if len(times) % _REPORT_EVERY == 1:
                progress(frame.share_of(seconds), _STEP)
            yield frame

    has_spare_core = alone and core_count() > 1
    # Workers convert their own frames, which leaves the decoding thread free for what only it can do.
    ahead = frames if workers > 1 else map(Frame.converted_ahead, frames)
    with read_ahead(ahead) if has_spare_core else nullcontext(frames) as source:
        tracker = load_engine(engine, threads if workers == 1 else 1)
        for points in tracker.track(timed(source), subject, workers):
            values.frombytes((_NOBODY if points is None else points).astype(np.float32).tobytes())
    table = np.frombuffer(values, np.float32).reshape(-1, JOINT_COUNT, 4)
    landmarks, visibility = table[..., :3].copy(), table[..., 3].copy()
    return PoseSequence(landmarks, PoseSpace.PIXELS, visibility, np.array(times), tracker.name)


def subject_at(frame: Frame, x: float, y: float, shown_as: str, engine: str = "") -> Subject:
    subject = Subject.at(frame.index, x, y, load_engine(engine).people(frame))
    if subject is None:
        raise UserError(
            f"Nobody was found at ({x:.0f}, {y:.0f}) in frame {frame.index} of {shown_as}. "
            "Choose a frame that shows more of them."
        )
    return subject


def extract_one(
    path: Path, progress: Progress, *, engine: str = "", person: tuple[int, float, float] | None = None
) -> PoseSequence:
    """For a video that has the machine to itself. `person` is the frame, x and y of whom to follow."""
    subject = None
    if person:
        number, x, y = person
        (frame,) = pick_frames(path, [number])
        subject = subject_at(frame, x, y, path.name, engine)
    return extract_poses(path, progress, engine=engine, subject=subject, threads=_threads_for(1))


def _threads_for(videos: int) -> int:
    """A second thread makes a network only a third faster, so cores go to whole videos first."""
    return min(core_count(), 2) if videos == 1 else 1


def extract_many(
    paths: Sequence[Path], progress: Progress = ignore_progress, *, engine: str = ""
) -> Iterator[tuple[Path, PoseSequence | UserError]]:
    """Each file's poses, or why it has none, in the order given. One file runs on each core."""
    threads = _threads_for(len(paths))

    def poses_or_error(path: Path, progress: Progress) -> PoseSequence | UserError:
        try:
            return extract_poses(
                path, progress, engine=engine, alone=len(paths) < core_count(), threads=threads
            )
        except UserError as error:
            return error
        except OSError as error:
            return UserError(f"{path} cannot be read: {error.strerror}.")

    if paths:
        load_engine(engine, threads)  # so that its failure is not put down to a file
    if len(paths) == 1:  # in this thread, since each other one has to load the networks again
        yield paths[0], poses_or_error(paths[0], progress)
        return
    shares = [0.0] * len(paths)
    stop = threading.Event()

    def work(place: int) -> PoseSequence | UserError:
        def note(done: float, step: str) -> None:
            shares[place] = done
            if stop.is_set():
                raise CancelledError

        try:
            return poses_or_error(paths[place], note)
        finally:
            shares[place] = 1

    pool = ThreadPoolExecutor(core_count())
    try:
        pending = {place: pool.submit(work, place) for place in _work_order(paths)}
        for place, path in enumerate(paths):
            while wait([pending[place]], timeout=0.2).not_done:
                progress(sum(shares) / len(paths), _STEP)
            yield path, pending.pop(place).result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _work_order(paths: Sequence[Path]) -> list[int]:
    """As given, except that the last few go longest first, so that the cores finish together."""

    def frames(place: int) -> float:
        try:
            header = probe(paths[place])
        except UserError, OSError:
            return 0  # reported when its turn comes
        return header.seconds * header.rate

    places = list(range(len(paths)))
    if len(paths) <= core_count():
        return places
    tail = _FILES_TO_BALANCE * core_count()
    return places[:-tail] + sorted(places[-tail:], key=frames, reverse=True)
