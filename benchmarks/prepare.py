"""Memory and time to prepare a long 1080p video and a short one: `python -m benchmarks.prepare [MINUTES]`"""

import os
import sys
import tempfile
import time
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av

from datasets.video.errors import BadVideo
from datasets.video.limits import MAX_SECONDS
from datasets.video.probe import probe
from datasets.video.reader import read_frames
from datasets.video.writer import VideoWriter
from tests.reference_poses import CLIPS

RATE = 30
LOOP_FRAMES = 10 * RATE
_PREPARE = (
    "import sys, pathlib; from datasets.video.prepare import prepare_video; "
    "prepare_video(*map(pathlib.Path, sys.argv[1:]))"
)


def write_loop(path: Path) -> None:
    with VideoWriter(path, RATE, crf=23) as writer:
        for frame in islice(read_frames(CLIPS / "squat_06.mp4"), LOOP_FRAMES):
            writer.write(frame.yuv((1920, 1080)))


def repeat(loop: Path, path: Path, frames: int, rate: Fraction = Fraction(RATE)) -> Path:
    with av.open(loop) as source, av.open(path, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [(bytes(packet), packet.is_keyframe) for packet in source.demux() if packet.size]
        for index in range(frames):
            data, is_keyframe = packets[index % LOOP_FRAMES]
            packet = av.Packet(data)
            packet.stream, packet.is_keyframe, packet.time_base = stream, is_keyframe, 1 / rate
            packet.pts = packet.dts = index
            target.mux(packet)
    return path


def measure(video: Path, frames: int) -> str:
    start = time.perf_counter()
    arguments = [sys.executable, "-c", _PREPARE, str(video), str(video.with_suffix(""))]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, arguments, os.environ), 0)
    if status:
        raise SystemExit(f"Preparing ended with status {status}.")
    return (
        f"{frames:,} frames: peak memory {usage.ru_maxrss / 1024:.0f} MB, "
        f"{usage.ru_utime + usage.ru_stime:.0f} CPU-seconds, {time.perf_counter() - start:.0f} s"
    )


def main(minutes: float = 10) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_loop(loop := folder / "loop.mp4")
        too_long = repeat(loop, folder / "too-long.mp4", LOOP_FRAMES, Fraction(100, MAX_SECONDS))
        start = time.perf_counter()
        try:
            probe(too_long)
        except BadVideo as error:
            print(f"Refused in {time.perf_counter() - start:.3f} s: {error}")
        print(measure(loop, LOOP_FRAMES), flush=True)
        frames = round(minutes * 60 * RATE)
        print(measure(repeat(loop, folder / "long.mp4", frames), frames))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
