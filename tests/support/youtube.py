"""Canned answers for yt-dlp's real YouTube extractor. Each of its requests goes to a loopback server."""

import json
import socket
import struct
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from yt_dlp import YoutubeDL
from yt_dlp.networking import Request

from replab_datasets.services import pacing
from replab_datasets.youtube import fetch

RATE_LIMIT = "Video unavailable. This content isn't available, try again later."
UNAVAILABLE = "Video unavailable. This content isn't available."
BOT_CHECK = "Sign in to confirm you’re not a bot"
MEDIA = "https://media.googlevideo.com"
CONFIG = {
    "PLAYER_JS_URL": "/s/player/0123abcd/player_ias.vflset/en_US/base.js",
    "STS": 20000,
    "INNERTUBE_CONTEXT": {"client": {}},
}
PAGE = f"<script>ytcfg.set({json.dumps(CONFIG)});var ytInitialData = {{}};</script>"


class FakeYouTube(ThreadingHTTPServer):
    """`answers` holds, by id or under "*" for every id, any of:

    error: why it does not play. details: more of its videoDetails. heights, upscaled: of its plain files.
    in_its_place: another id that the player answers for. hls: the height of a stream in segments.
    status: by kind of request, an HTTP status, "reset" or "hang".
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.videos = {fetch.CONTROL_ID: b"control"}  # id: bytes
        self.answers = {}
        self.requests = Counter()  # (kind, id), where a file's kind is its height
        self.cookies = []
        self.signs_out = False
        self.stopped = threading.Event()

    def answer_for(self, youtube_id):
        known = {} if youtube_id in self.videos else {"error": "Video unavailable"}
        return self.answers.get(youtube_id, self.answers.get("*", known))

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()


def _file(youtube_id, height, query=""):
    return {
        "itag": height,
        "url": f"{MEDIA}/{height}/{youtube_id}{query}",
        "mimeType": 'video/mp4; codecs="avc1.4d401f"',
        "width": height * 16 // 9,
        "height": height,
        "fps": 30,
    }


def _player(youtube_id, answer):
    details = {"videoId": youtube_id, "title": "../%(id)s", "lengthSeconds": "4", **answer.get("details", {})}
    if "error" in answer:
        return {"playabilityStatus": {"status": "ERROR", "reason": answer["error"]}, "videoDetails": details}
    files = [_file(youtube_id, height) for height in answer.get("heights", (360, 720, 2160))]
    files += [_file(youtube_id, height, "?xtags=sr%3D1") for height in answer.get("upscaled", ())]
    streams = {"adaptiveFormats": files}
    if "hls" in answer:
        streams["hlsManifestUrl"] = f"{MEDIA}/manifest/{youtube_id}"
    return {"playabilityStatus": {"status": "OK"}, "videoDetails": details, "streamingData": streams}


def _manifest(youtube_id, height):
    stream = f'BANDWIDTH=1000,CODECS="avc1.4d401f",RESOLUTION={height * 16 // 9}x{height},FRAME-RATE=30'
    return f"#EXTM3U\n#EXT-X-STREAM-INF:{stream}\n{MEDIA}/playlist/{youtube_id}\n"


def _playlist(youtube_id):
    segments = "".join(f"#EXTINF:2,\n{MEDIA}/{half}/{youtube_id}\n" for half in ("first", "second"))
    return f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n{segments}#EXT-X-ENDLIST\n"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(urlsplit(self.path).path.split("/")[-1], asked.get("videoId", ""))

    def do_GET(self):
        address = urlsplit(self.path)
        kind, _, youtube_id = address.path[1:].partition("/")
        self.answer(kind, address.query[2:13] if kind == "watch" else youtube_id)

    def answer(self, kind, youtube_id):
        self.server.requests[kind, youtube_id] += 1
        self.server.cookies.append(self.headers.get("Cookie"))
        answer = self.server.answer_for(youtube_id)
        statuses = answer.get("status", {})
        status = statuses.get(kind, statuses.get("*", 200))
        if status == "hang":
            self.server.stopped.wait()
        elif status == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()
        else:
            body = self.body(kind, youtube_id, answer)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def body(self, kind, youtube_id, answer):
        video = self.server.videos.get(youtube_id, b"")
        halves = {"first": video[: len(video) // 2], "second": video[len(video) // 2 :]}
        if kind.isdecimal() or kind in halves:
            return halves.get(kind, video)
        texts = {
            "player": json.dumps(_player(answer.get("in_its_place", youtube_id), answer)),
            "next": '{"contents": {}}',
            "manifest": _manifest(youtube_id, answer.get("hls", 0)),
            "playlist": _playlist(youtube_id),
        }
        return texts.get(kind, PAGE).encode()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def youtube(monkeypatch):
    server = FakeYouTube()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    urlopen = YoutubeDL.urlopen

    def on_loopback(downloader, request):
        request = Request(request) if isinstance(request, str) else request.copy()
        if cookies := downloader.cookiejar.get_cookie_header(request.url):
            request.headers["Cookie"] = cookies
        if server.signs_out:
            downloader.cookiejar.clear()
        address = urlsplit(request.url)
        request.url = f"{server.url}{address.path}?{address.query}"
        return urlopen(downloader, request)

    monkeypatch.setattr(YoutubeDL, "urlopen", on_loopback)
    quick = {"proxy": "", "sleep_interval_requests": 0, "cachedir": False}
    monkeypatch.setattr(fetch, "_OPTIONS", fetch._OPTIONS | quick)
    monkeypatch.setattr(pacing, "GAP_SECONDS", (0, 0))
    monkeypatch.delenv(pacing.COOKIES_VARIABLE, raising=False)
    yield server
    server.stop()
