"""Generated clips whose frames show their own number as a bar code, in every form that a video can take.

The upright picture has three bands: the number in 16 bars (white is 1, highest bit first), the same bars
inverted, and a band that is red on the left and blue on the right. Only an upright, unmirrored picture reads.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np

from replab_vision.video.reader import read_frames

BITS = 16
RED, BLUE = (200, 40, 40), (40, 40, 200)
_FAST = {
    "libx264": {"preset": "veryfast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=none:frame-threads=1"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
    "libsvtav1": {"preset": "12", "svtav1-params": "lp=1"},
}
_MUXERS = {".mkv": "matroska", ".mts": "mpegts", ".ts": "mpegts", ".wmv": "asf", ".mpg": "mpeg"}


@dataclass(frozen=True)
class Form:
    suffix: str = ".mp4"
    codec: str = "libx264"
    pixel_format: str = "yuv420p"
    size: tuple[int, int] = (192, 108)  # upright, with square pixels
    rate: int = 30
    variable_rate: bool = False
    start: float = 0  # seconds on the file's clock
    hidden: int = 0  # leading frames that an edit list hides
    b_frames: int = 0
    key_every: int = 30
    rotation: int = 0  # counter-clockwise, on display
    mirrored: bool = False
    pixel_aspect: Fraction = Fraction(1)
    full_range: bool = False
    fast_start: bool = False


PLAIN = Form()
VARIABLE = Form(variable_rate=True, b_frames=2)
FORMS = {
    "constant rate": PLAIN,
    "variable rate": VARIABLE,
    "variable rate in webm": Form(".webm", "libvpx-vp9", variable_rate=True),
    "late start": Form(start=7.5, b_frames=2),
    "late start in mkv": Form(".mkv", start=7.5, b_frames=2),
    "edit list": Form(hidden=7, b_frames=2),
    "b-frames": Form(b_frames=3),
    "b-frames in avi": Form(".avi", b_frames=3),
    "turned 90": Form(rotation=90),
    "turned 180": Form(rotation=180),
    "turned 270": Form(".mov", rotation=270),
    "mirrored": Form(mirrored=True),
    "mirrored and turned 90": Form(rotation=90, mirrored=True),
    "mirrored and turned 180": Form(rotation=180, mirrored=True),
    "mirrored and turned 270": Form(rotation=270, mirrored=True),
    "turned in mkv": Form(".mkv", rotation=90),
    "wide pixels": Form(pixel_aspect=Fraction(4, 3)),
    "tall pixels, turned": Form(pixel_aspect=Fraction(3, 4), rotation=90),
    "odd size": Form(".webm", "libvpx-vp9", size=(191, 107)),
    "odd size in 4:4:4": Form(pixel_format="yuv444p", size=(191, 107)),
    "10-bit h264": Form(pixel_format="yuv420p10le"),
    "10-bit hevc": Form(".mov", "libx265", "yuv420p10le", b_frames=2),
    "full range": Form(full_range=True),
    "full range in vp9": Form(".mkv", "libvpx-vp9", full_range=True),
    "hevc": Form(codec="libx265", b_frames=2),
    "hevc in mkv": Form(".mkv", "libx265", b_frames=2),
    "vp9 in mp4": Form(codec="libvpx-vp9"),
    "av1": Form(codec="libsvtav1"),
    "av1 in webm": Form(".webm", "libsvtav1"),
    "mpeg-4": Form(codec="mpeg4"),
    "mpeg-4 in avi": Form(".avi", "mpeg4", b_frames=2),
    "variable rate in avi": Form(".avi", "mpeg4", variable_rate=True),
    "mts": Form(".mts", b_frames=2, pixel_aspect=Fraction(4, 3)),
    "ts": Form(".ts", b_frames=3, start=1000),
    "mpeg-2 in ts": Form(".ts", "mpeg2video", b_frames=2),
    "hevc in ts": Form(".ts", "libx265", b_frames=2),
    "flv": Form(".flv", "flv"),
    "h264 in flv": Form(".flv", b_frames=2),
    "wmv": Form(".wmv", "wmv2"),
    "mpg": Form(".mpg", "mpeg2video", b_frames=2),
    "mpeg-1": Form(".mpg", "mpeg1video", b_frames=2),
    "ogv": Form(".ogv", "libvpx"),
    "gif": Form(".gif", "gif", "rgb8", rate=25),
    "variable rate in gif": Form(".gif", "gif", "rgb8", rate=25, variable_rate=True),
    "raw h264": Form(".h264", b_frames=2),
    "raw hevc": Form(".hevc", "libx265", b_frames=2),
}


def draw_bar_code(number, size=PLAIN.size):
    width, height = size
    bits = (number >> (BITS - 1 - np.arange(width) * BITS // width)) & 1
    picture = np.empty((height, width, 3), np.uint8)
    picture[: height // 3] = (bits * 255)[:, None]
    picture[height // 3 :] = (255 - bits * 255)[:, None]
    picture[2 * height // 3 :] = np.where((np.arange(width) < width // 2)[:, None], RED, BLUE)
    return picture


def read_bar_code(rgb):
    """The number in a (height, width, 3) picture of any size, or None if it is not an upright bar code."""
    height, width = rgb.shape[:2]
    columns = ((np.arange(BITS) + 0.5) * width / BITS).astype(int)
    bits, inverse = (rgb[row, columns, :3].mean(axis=1) > 127 for row in (height // 6, height // 2))
    left, right = rgb[5 * height // 6, [width // 4, 3 * width // 4]].astype(int)
    if (bits == inverse).any() or left[0] < left[2] + 80 or right[2] < right[0] + 80:
        return None
    return int(bits @ (1 << np.arange(BITS)[::-1]))


def frame_ticks(count, form=PLAIN):
    """When each frame shows, in 1 / rate seconds from the first."""
    gaps = np.resize([1, 1, 3, 1, 2, 1, 1, 5, 1, 2, 1] if form.variable_rate else [1], count)
    return np.cumsum(gaps) - gaps[0]


def frame_times(count, form=PLAIN):
    return frame_ticks(count, form) / form.rate


def write_bar_coded(path, count=40, form=PLAIN):
    """Write a clip whose frame i shows i, and return its path."""
    hidden = (draw_bar_code(2**BITS - 1, form.size) for _ in range(form.hidden))
    shown = (draw_bar_code(number, form.size) for number in range(count))
    ticks = np.r_[-form.hidden : 0, frame_ticks(count, form)] + round(form.start * form.rate)
    return write_pictures(path, (picture for part in (hidden, shown) for picture in part), ticks, form)


def write_pictures(path, pictures, ticks, form):
    """Store upright RGB pictures of `form.size` in that form."""
    width, height = form.size[::-1] if form.rotation % 180 else form.size
    width, height = round(width / max(form.pixel_aspect, 1)), round(height * min(form.pixel_aspect, 1))
    layout = _MUXERS.get(form.suffix, form.suffix[1:])
    colour_range = 2 if form.full_range else 1
    muxing = {"movflags": "+faststart"} if form.fast_start else {}
    if form.suffix == ".mts":
        muxing["mpegts_m2ts_mode"] = "1"  # a camcorder's packets of 192 bytes
    with av.open(path, "w", format=layout, container_options=muxing) as container:
        options = {"g": str(form.key_every), "bf": str(form.b_frames), **_FAST.get(form.codec, {})}
        if form.codec == "libx264":
            options["x264-params"] = "b-adapt=0:scenecut=0"
        stream = container.add_stream(form.codec, form.rate, options)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = width, height, form.pixel_format
        context.sample_aspect_ratio = form.pixel_aspect
        context.color_range = colour_range
        context.thread_count = 1
        if form.rotation or form.mirrored:
            stream.set_display_rotation(form.rotation, hflip=form.mirrored)
        # As root, SVT-AV1 makes the thread that opens it real-time. Every process that the thread
        # starts later would be too, and would starve the tests beside it.
        with ThreadPoolExecutor(1) as throwaway:
            throwaway.submit(container.start_encoding).result()
        scaler = av.video.reformatter.VideoReformatter()
        for picture, tick in zip(pictures, ticks, strict=True):
            stored = np.rot90(picture[:, ::-1] if form.mirrored else picture, -form.rotation // 90)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), "rgb24")
            frame = scaler.reformat(
                frame, width, height, form.pixel_format, dst_color_range=colour_range, threads=1
            )
            frame.pts, frame.time_base = int(tick), Fraction(1, form.rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_numbered(folder, count=12, name="frame{}.jpg", first=1):
    """Write a folder whose i-th picture shows i, and return it."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        cv2.imwrite(folder / name.format(first + number), draw_bar_code(number)[..., ::-1])
    return folder


def numbers_in(path):
    """The bar code of each frame, as our reader numbers them."""
    return [read_bar_code(frame.rgb()) for frame in read_frames(path)]
