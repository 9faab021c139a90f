"""One whole video from YouTube, by its id, with yt-dlp."""

import io
import re
import shutil
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from yt_dlp import YoutubeDL
from yt_dlp.cookies import YoutubeDLCookieJar
from yt_dlp.utils import YoutubeDLError

from replab_core.progress import Progress, ignore_progress
from replab_datasets.formats.reading.countix import YOUTUBE_ID
from replab_datasets.youtube.trouble import NO_RUNTIME, DownloadFailed, Trouble, trouble_in
from replab_vision.video.limits import MAX_BYTES, MAX_SECONDS

_OPTIONS = {
    "allowed_extractors": ["youtube"],
    # One plain file with a picture, so nothing has to be merged and no FFmpeg program is needed.
    "format": "bestvideo*[protocol~='^https?$']",
    "format_sort": ["res:720", "fps", "vcodec:h264", "+hasaud"],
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
    "extractor_retries": 0,
}
_TOO_LARGE = f"It is larger than the limit of {MAX_BYTES // 1024**3} GB."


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

    log = _Log()
    options = _OPTIONS | {
        "paths": {"home": str(folder)},
        "cookiefile": cookies and str(_own_copy(cookies, folder)),
        "match_filter": _refuse_unfit,
        "progress_hooks": [on_bytes],
        "logger": log,
    }
    try:
        with YoutubeDL(options) as downloader:
            downloader.extract_info(f"https://www.youtube.com/watch?v={youtube_id}")
    except YoutubeDLError as error:
        raise _failure(str(error), log) from error
    if not (folder / "video").exists():  # yt-dlp skips a file past `max_filesize` without an error
        raise DownloadFailed(Trouble.UNFIT, _TOO_LARGE)
    return folder / "video"


def _own_copy(cookies: Path, folder: Path) -> Path:
    """yt-dlp writes the file back. Its complaints quote the file, which is a secret, so they go nowhere."""
    try:
        copy = shutil.copyfile(cookies, folder / "cookies.txt")
        with redirect_stderr(io.StringIO()):
            jar = YoutubeDLCookieJar(str(copy))
            jar.load()
        jar.save()
    except (OSError, ValueError):
        reason = f"{cookies} cannot be read as a cookie file in the Netscape format. Export it again."
        raise DownloadFailed(Trouble.SET_UP, reason) from None
    return copy


def _refuse_unfit(video: dict[str, Any], *, incomplete: bool = False) -> None:
    if video.get("is_live"):
        raise DownloadFailed(Trouble.UNFIT, "It is a live stream.")
    if (video.get("duration") or 0) > MAX_SECONDS:
        raise DownloadFailed(Trouble.UNFIT, f"It is longer than the limit of {MAX_SECONDS // 60} minutes.")


def _failure(message: str, log: "_Log") -> DownloadFailed:
    trouble = trouble_in(message)
    # yt-dlp only warns of a missing runtime, and then fails for want of formats.
    if NO_RUNTIME in message or (trouble is Trouble.UNKNOWN and log.lacks_runtime):
        fix = 'yt-dlp has no JavaScript runtime. Run: pip install --upgrade "yt-dlp[default,deno]"'
        return DownloadFailed(Trouble.SET_UP, fix)
    # Advice on yt-dlp's own options does not apply here, and addresses can be signed.
    reason = re.sub(
        r"^ERROR: (\[\S+\] \S+: )?|( Use --| See | ?\(caused by|; please report).*|https?://\S+", "", message
    )
    return DownloadFailed(trouble, reason.partition("\n")[0].strip()[:300])


class _Log:
    lacks_runtime = False

    def warning(self, message: str) -> None:
        self.lacks_runtime |= NO_RUNTIME in message

    debug = error = warning
