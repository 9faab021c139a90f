"""One whole video from YouTube, by its id, with yt-dlp."""

import io
import re
import shutil
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from typing import Any

from yt_dlp import YoutubeDL
from yt_dlp.cookies import YoutubeDLCookieJar
from yt_dlp.utils import YoutubeDLError

from replab_core.progress import Progress, ignore_progress
from replab_datasets.formats.reading.countix import YOUTUBE_ID
from replab_datasets.youtube.trouble import EXPIRED_COOKIES, NO_RUNTIME, DownloadFailed, Trouble, trouble_in
from replab_vision.video.limits import MAX_BYTES, MAX_SECONDS

_BEST_SIDE = 720
_OPTIONS = {
    "allowed_extractors": ["youtube"],
    # One stream with a picture, so nothing has to be merged and no FFmpeg program is needed.
    # An id that ends in -sr is YouTube's upscaling of a smaller original.
    "format": "bestvideo*[protocol~='^(https?|m3u8_native)$'][format_id!$=-sr]",
    "format_sort": [f"res:{_BEST_SIDE}", "fps", "proto", "vcodec:h264", "+hasaud"],
    "skip_unavailable_fragments": False,  # a gap would shift every later frame
    "fixup": "never",
    "outtmpl": "video",
    "noplaylist": True,
    "noprogress": True,
    "color": "never",
    "max_filesize": MAX_BYTES,
    "socket_timeout": 30,
    "sleep_interval_requests": 0.75,
    # The queue backs off and tries again; a burst of retries here would be impolite.
    "retries": 1,
    "fragment_retries": 1,
    "extractor_retries": 0,
}
_TOO_LARGE = f"It is larger than the limit of {MAX_BYTES // 1024**3} GB."
# YouTube's first video. If we are refused this one too, the trouble is with us and not with a video.
CONTROL_ID = "jNQXAC9IVRw"
_OURS = (Trouble.RATE_LIMIT, Trouble.BOT_CHECK, Trouble.SHUT_OUT, Trouble.UNREACHABLE)


def fetch_video(
    youtube_id: str, folder: Path, cookies: Path | None = None, progress: Progress = ignore_progress
) -> Path:
    """A file in `folder`, which should be private and empty. Raises DownloadFailed."""
    if not YOUTUBE_ID.fullmatch(youtube_id):
        raise DownloadFailed(Trouble.UNFIT, "That is not a YouTube id.")

    def on_bytes(state: dict[str, Any]) -> None:
        done = state.get("downloaded_bytes") or 0
        if done > MAX_BYTES:
            raise DownloadFailed(Trouble.UNFIT, _TOO_LARGE)
        progress(done / (state.get("total_bytes") or float("inf")), f"Downloading {youtube_id}")

    options = _OPTIONS | {
        "paths": {"home": str(folder)},
        "cookiefile": str(copy_cookies(cookies, folder)) if cookies else None,
        "progress_hooks": [on_bytes],
    }
    try:
        _ask(youtube_id, options)
    except DownloadFailed as failure:
        if failure.trouble is not Trouble.UNAVAILABLE:
            raise
        raise _gone_or_shut_out(failure, options) from failure
    if not (folder / "video").exists():  # yt-dlp skips a file past `max_filesize` without an error
        raise DownloadFailed(Trouble.UNFIT, _TOO_LARGE)
    return folder / "video"


def _ask(youtube_id: str, options: dict[str, Any]) -> None:
    log = _Log()
    try:
        with YoutubeDL(options | {"logger": log, "match_filter": partial(_refuse_unfit, log)}) as downloader:
            downloader.extract_info(f"https://www.youtube.com/watch?v={youtube_id}")
    except YoutubeDLError as error:
        raise _failure(str(error), log.warnings) from error


def _gone_or_shut_out(failure: DownloadFailed, options: dict[str, Any]) -> DownloadFailed:
    try:
        _ask(CONTROL_ID, options | {"simulate": True})
    except DownloadFailed as control:
        if control.trouble is Trouble.UNAVAILABLE:
            return DownloadFailed(Trouble.SHUT_OUT, str(failure))
        if control.trouble is not Trouble.GONE:
            return control if control.trouble in _OURS else DownloadFailed(Trouble.UNKNOWN, str(failure))
    return DownloadFailed(Trouble.GONE, str(failure))


def copy_cookies(cookies: Path, folder: Path) -> Path:
    """yt-dlp writes the file back. Its complaints quote the file, which is a secret, so they go nowhere."""
    try:
        copy = shutil.copyfile(cookies, folder / "cookies.txt")
        with redirect_stderr(io.StringIO()):
            jar = YoutubeDLCookieJar(str(copy))
            jar.load()
        jar.save()
    except OSError, ValueError:
        reason = f"{cookies} cannot be read as a cookie file in the Netscape format. Export it again."
        raise DownloadFailed(Trouble.SET_UP, reason) from None
    return copy


def _refuse_unfit(log: _Log, video: dict[str, Any], *, incomplete: bool = False) -> None:
    if video.get("is_live"):
        raise DownloadFailed(Trouble.UNFIT, "It is a live stream.")
    if (video.get("duration") or 0) > MAX_SECONDS:
        raise DownloadFailed(Trouble.UNFIT, f"It is longer than the limit of {MAX_SECONDS // 60} minutes.")
    shorter_side = min(video.get("width") or _BEST_SIDE, video.get("height") or 0)
    if incomplete or shorter_side >= _BEST_SIDE:
        return
    # A download is kept for good, so a small one will not do if a passing fault may have hidden a larger one.
    for warning in log.warnings:
        if (trouble := trouble_in(warning)) in (Trouble.RATE_LIMIT, Trouble.UNREACHABLE):
            raise DownloadFailed(trouble, _plain(warning))


def _failure(message: str, warnings: list[str]) -> DownloadFailed:
    """yt-dlp often only warns of the cause, and then fails for want of an answer or of formats."""
    trouble, warned = trouble_in(message), "\n".join(warnings)
    if trouble is Trouble.UNKNOWN and trouble_in(warned) in _OURS:
        trouble = trouble_in(warned)
        message = next(warning for warning in warnings if trouble_in(warning) is trouble)
    if trouble is Trouble.UNKNOWN and NO_RUNTIME in warned:
        fix = 'yt-dlp has no JavaScript runtime. Run: pip install --upgrade "yt-dlp[default,deno]"'
        return DownloadFailed(Trouble.SET_UP, fix)
    if trouble in (Trouble.BOT_CHECK, Trouble.BLOCKED, Trouble.UNKNOWN) and EXPIRED_COOKIES in warned:
        return DownloadFailed(
            Trouble.SET_UP, "The YouTube cookies have expired. Export the cookie file again."
        )
    return DownloadFailed(trouble, _plain(message))


def _plain(message: str) -> str:
    """Advice on yt-dlp's own options does not apply here, and addresses can be signed."""
    message = re.sub(r"^(ERROR: )?(\[\S+\] )?([\w-]{11}: )?", "", message)  # "ERROR: [youtube] ID: "
    message = re.sub(r"( Use --| See | It is recommended| ?\(caused by|; please report).*", "", message)
    return re.sub(r"https?://\S+", "", message).strip().partition("\n")[0].strip()[:300]


class _Log:
    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warning(self, message: str) -> None:
        self.warnings.append(message)

    def debug(self, message: str) -> None:
        """Progress, which quotes the uploader's own words and so must not be searched for signs."""

    error = debug  # it is raised as well
