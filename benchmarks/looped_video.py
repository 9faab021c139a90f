"""A video of any length, made by storing up to ten seconds of a real clip over and over."""

from fractions import Fraction
from itertools import islice
from pathlib import Path

import av

from replab_vision.video.reader import read_frames
from replab_vision.video.writer import VideoWriter
from tests.support.reference_poses import CLIPS

RATE = 30
LOOP_FRAMES = 10 * RATE


def write_loop(path: Path, size: tuple[int, int], source: Path = CLIPS / "squat_06.mp4") -> Path:
    with VideoWriter(path, RATE, crf=23) as writer:
        for frame in islice(read_frames(source), LOOP_FRAMES):
            writer.write(frame.yuv(size))
    return path


def repeat(loop: Path, path: Path, frames: int, rate: Fraction = Fraction(RATE)) -> Path:
    with av.open(loop) as source, av.open(path, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [(bytes(packet), packet.is_keyframe) for packet in source.demux() if packet.size]
        for index in range(frames):
            data, is_keyframe = packets[index % len(packets)]
            packet = av.Packet(data)
            packet.stream, packet.is_keyframe, packet.time_base = stream, is_keyframe, 1 / rate
            packet.pts = packet.dts = index
            target.mux(packet)
    return path
