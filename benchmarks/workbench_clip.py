"""The workbench benchmark's clips: ten minutes of 720p, made by repeating twenty seconds."""

from fractions import Fraction

import av
import cv2
import numpy as np
from django.conf import settings

from replab_datasets import storage
from replab_datasets.models import Video
from replab_datasets.services.datasets import create_dataset
from tests.support.videos import Form, draw_bar_code, write_pictures
from tests.support.workbench_data import add_clip, looped_poses, person, prepared_video, suggest

FORM = Form(size=(1280, 720), key_every=150, b_frames=2, fast_start=True)


def pictures(count):
    """A bar code above a drifting texture, since bars alone would be unfairly easy to decode."""
    noise = np.random.default_rng(0).integers(0, 256, (120, 320, 3), np.uint8)
    texture = cv2.resize(noise, (2560, 960), interpolation=cv2.INTER_CUBIC)
    for number in range(count):
        picture = draw_bar_code(number, FORM.size)
        left, top = round(600 + 500 * np.sin(number / 40)), round(200 + 190 * np.cos(number / 25))
        picture[240:] = texture[top : top + 480, left : left + 1280]
        yield picture


def repeated(source, frames, times):
    """Stores the same packets over and over, with no encoding, and gives the file's hash."""
    target = settings.REPLAB_SCRATCH / "repeated.mp4"
    with av.open(str(target), "w", container_options={"movflags": "+faststart"}) as writer:
        for turn in range(times):
            with av.open(str(source)) as reader:
                stream = (
                    writer.streams[0] if turn else writer.add_stream_from_template(reader.streams.video[0])
                )
                shift = round(Fraction(turn * frames, FORM.rate) / reader.streams.video[0].time_base)
                for packet in (packet for packet in reader.demux() if packet.size):
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    writer.mux(packet)
    return storage.put_file(target)


def seed(period, times, queued):
    user, keys = person("owner")
    path = write_pictures(settings.REPLAB_SCRATCH / "short.mp4", pictures(period), np.arange(period), FORM)
    short = prepared_video(path, period)
    long = Video.objects.get(pk=short.pk)
    long.sha256, long.proxy = (
        repeated(file, period, times) for file in (path, storage.local_path(short.proxy))
    )
    long.frame_count, long.sheet = period * times, short.sheet | {"step": short.sheet["step"] * times}
    long.poses = storage.put_bytes(looped_poses(long.frame_count).to_bytes())
    long.flow = ""  # the short video's does not fit
    long.save()
    queue, apart = create_dataset("queue", user), create_dataset("apart", user)
    clips = [add_clip(queue, f"clip{n}", long if n % 2 else short) for n in range(queued)]
    plain, crowded = (add_clip(apart, name, long) for name in ("plain", "crowded"))
    for clip in (*clips, plain, crowded):
        suggest(clip, [[10, 40, 10, 25, 0.9]])
    return {**keys, "queue": [clip.pk for clip in clips], "plain": plain.pk, "crowded": crowded.pk}
