"""What RepLab takes as a video."""

from replab_vision.video.errors import BadVideo

MAX_BYTES = 16 * 1024**3
MAX_SECONDS = 2 * 60 * 60
MAX_FRAMES = 500_000
MAX_SIDE = 8192
MAX_PIXELS = 8192 * 4320
MIN_SIDE = 16
USUAL_RATE = 30  # frames a second, for a file or poses that state none
FASTEST_PLAYED = 1000  # frames a second, in the copies that RepLab writes
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi"),
    *(".mts", ".m2ts", ".ts", ".flv", ".wmv", ".asf", ".mpg", ".mpeg", ".vob", ".ogv", ".gif"),
    *(".h264", ".264", ".h265", ".hevc"),
)
PICTURE_CODECS = {
    ".jpg": "mjpeg",
    ".jpeg": "mjpeg",
    ".png": "png",
    ".bmp": "bmp",
    ".tif": "tiff",
    ".tiff": "tiff",
}
# The margin lets a picture just past the limit be measured, so that the refusal can give its size.
BOUNDED_DECODER = {"max_pixels": str(2 * MAX_PIXELS)}


def check_bytes(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise BadVideo(f"{name} is larger than the limit of {MAX_BYTES // 1024**3} GB.")


def check_picture(width: int, height: int, name: str) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        limit = f"{MAX_SIDE} × {MAX_PIXELS // MAX_SIDE}"
        raise BadVideo(f"{name} is {width} × {height} pixels; the limit is {limit}.")
    if min(width, height) < MIN_SIDE:
        raise BadVideo(f"{name} is {width} × {height} pixels; the least is {MIN_SIDE} × {MIN_SIDE}.")


def check_length(seconds: float, frames: int, name: str) -> None:
    if seconds > MAX_SECONDS:
        raise BadVideo(f"{name} is longer than the limit of {MAX_SECONDS // 60} minutes.")
    if frames > MAX_FRAMES:
        raise BadVideo(f"{name} has more than the limit of {MAX_FRAMES:,} frames.")
