"""A stand-in for YouTube on the loopback interface. The real yt-dlp talks to it through an extractor that
takes the place of all of yt-dlp's own, so no test can reach any other host.
"""

import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from yt_dlp import YoutubeDL
from yt_dlp.extractor.common import InfoExtractor
from yt_dlp.utils import ExtractorError

from replab_datasets.services import pacing

RATE_LIMIT = "Video unavailable. This content isn't available, try again later."
BOT_CHECK = (
    "Sign in to confirm you’re not a bot. Use --cookies-from-browser or --cookies for the authentication."
)


class FakeYouTube(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.videos = {}  # id: bytes
        self.answers = {}  # id: facts for its page, such as an `error`, a `warning` or a `duration`
        self.requests = Counter()  # (kind, id)
        self.cookies = []

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        _, kind, youtube_id = self.path.split("/")
        self.server.requests[kind, youtube_id] += 1
        self.server.cookies.append(self.headers.get("Cookie"))
        known = {} if youtube_id in self.server.videos else {"error": "Video unavailable"}
        answer = self.server.answers.get(youtube_id, known)
        body = json.dumps(answer).encode() if kind == "page" else self.server.videos.get(youtube_id, b"")
        self.send_response(answer.get(f"{kind}_status", 200))
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Set-Cookie", "visit=1; Path=/")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _extractor(url):
    class LoopbackIE(InfoExtractor):
        IE_NAME = "youtube"
        _VALID_URL = r"https://www\.youtube\.com/watch\?v=(?P<id>[\w-]{11})$"

        def _real_extract(self, address):
            youtube_id = self._match_id(address)
            page = self._download_json(f"{url}/page/{youtube_id}", youtube_id)
            if "warning" in page:
                self.report_warning(page["warning"])
            if "error" in page:
                raise ExtractorError(page["error"], expected=True)
            picture = {"vcodec": "avc1.4d401f", "acodec": "none", "ext": "mp4"}
            formats = [
                {"url": f"{url}/sound/{youtube_id}", "vcodec": "none", "acodec": "opus", "ext": "webm"},
                {"url": f"{url}/small/{youtube_id}", "width": 640, "height": 360, **picture},
                {"url": f"{url}/video/{youtube_id}", "width": 1280, "height": 720, **picture},
                {
                    "url": f"{url}/list/{youtube_id}",
                    "height": 720,
                    "fps": 60,
                    "protocol": "m3u8_native",
                    **picture,
                },
                {"url": f"{url}/large/{youtube_id}", "width": 3840, "height": 2160, **picture},
            ]
            return {"id": youtube_id, "title": "../%(id)s", "formats": formats, **page}

    return LoopbackIE()


@pytest.fixture
def youtube(monkeypatch):
    server = FakeYouTube()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def only_loopback(downloader):
        assert downloader.params["allowed_extractors"] == ["youtube"]
        downloader.params |= {"proxy": "", "sleep_interval_requests": 0}
        downloader.add_info_extractor(_extractor(server.url))

    monkeypatch.setattr(YoutubeDL, "add_default_info_extractors", only_loopback)
    monkeypatch.setattr(pacing, "GAP_SECONDS", (0, 0))
    monkeypatch.delenv(pacing.COOKIES_VARIABLE, raising=False)
    yield server
    server.stop()
