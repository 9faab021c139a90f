import pytest

from replab_datasets.youtube import fetch
from replab_datasets.youtube.fetch import fetch_video
from replab_datasets.youtube.trouble import DownloadFailed, Trouble
from tests.support.youtube import BOT_CHECK, RATE_LIMIT, UNAVAILABLE

ID = "-a_B0c1D2e3"
COOKIES = "# Netscape HTTP Cookie File\n" + "".join(
    f".youtube.com\tTRUE\t/\tTRUE\t4000000000\t{name}\tsecret\n" for name in ("SAPISID", "LOGIN_INFO")
)


def failure_of(folder, cookies=None):
    with pytest.raises(DownloadFailed) as raised:
        fetch_video(ID, folder, cookies)
    return raised.value


@pytest.mark.parametrize(
    ("offered", "taken"),
    [
        ({}, ["720"]),
        ({"hls": 720}, ["720"]),
        ({"heights": [360], "hls": 720}, ["first", "second"]),
        ({"heights": [], "hls": 480}, ["first", "second"]),
        ({"heights": [240], "upscaled": [480, 720]}, ["240"]),
        ({"heights": [1080, 2160]}, ["1080"]),
    ],
)
def test_the_best_original_up_to_720p_is_fetched_once(youtube, tmp_path, offered, taken):
    youtube.videos[ID], youtube.answers[ID] = b"the video", offered
    assert fetch_video(ID, tmp_path).read_bytes() == b"the video"
    kinds = [kind for kind, _ in youtube.requests.elements()]
    assert [kind for kind in kinds if kind.isdecimal() or kind in ("first", "second")] == taken


@pytest.mark.parametrize(
    ("answer", "trouble", "reason"),
    [
        ({"error": RATE_LIMIT}, Trouble.RATE_LIMIT, "try again later"),
        ({"status": {"player": 429}}, Trouble.RATE_LIMIT, "429"),
        ({"status": {"*": 429}}, Trouble.RATE_LIMIT, "429"),
        ({"heights": [360], "hls": 720, "status": {"manifest": 429}}, Trouble.RATE_LIMIT, "429"),
        ({"status": {"*": 403}}, Trouble.SHUT_OUT, "403"),
        ({"status": {"*": 503}}, Trouble.SHUT_OUT, "503"),
        ({"in_its_place": "zzzzzzzzzzz"}, Trouble.SHUT_OUT, "IP is likely being blocked"),
        ({"status": {"player": "reset"}}, Trouble.UNREACHABLE, "reset"),
        ({"error": UNAVAILABLE}, Trouble.GONE, "isn't available"),
        ({"error": BOT_CHECK}, Trouble.BOT_CHECK, "not a bot"),
        ({"error": "Video unavailable. It is not available in your country"}, Trouble.BLOCKED, "country"),
        ({"error": "Sign in to confirm your age"}, Trouble.BLOCKED, "age"),
        ({"error": "Private video. Sign in if you've been granted access"}, Trouble.GONE, "Private video"),
        ({"error": "This video has been removed by the uploader"}, Trouble.GONE, "removed"),
        ({"error": "Video unavailable"}, Trouble.GONE, "Video unavailable"),
        ({"details": {"isLive": True}}, Trouble.UNFIT, "live"),
        ({"details": {"lengthSeconds": "9000"}}, Trouble.UNFIT, "120 minutes"),
        ({"status": {"720": 403}}, Trouble.UNKNOWN, "403"),
        ({"heights": [], "hls": 720, "status": {"second": 404}}, Trouble.UNKNOWN, "404"),
    ],
)
def test_each_refusal_is_understood(youtube, tmp_path, answer, trouble, reason):
    youtube.videos[ID], youtube.answers[ID] = b"the video", answer
    failure = failure_of(tmp_path)
    assert failure.trouble is trouble
    assert reason in str(failure)
    assert not any(noise in str(failure) for noise in ("ERROR", "--cookies", "http://"))


def test_an_answer_that_every_video_gets_is_a_block(youtube, tmp_path):
    youtube.answers["*"] = {"error": UNAVAILABLE}
    assert failure_of(tmp_path).trouble is Trouble.SHUT_OUT


def test_a_timeout_is_not_the_videos_fault(youtube, tmp_path, monkeypatch):
    monkeypatch.setitem(fetch._OPTIONS, "socket_timeout", 0.2)
    youtube.answers[ID] = {"status": {"player": "hang"}}
    assert failure_of(tmp_path).trouble is Trouble.UNREACHABLE


def test_a_missing_javascript_runtime_is_named_where_no_format_is_left(youtube, tmp_path, monkeypatch):
    monkeypatch.setitem(fetch._OPTIONS, "js_runtimes", {})
    youtube.answers[ID] = {"heights": []}
    failure = failure_of(tmp_path)
    assert (failure.trouble, "pip install" in str(failure)) == (Trouble.SET_UP, True)


def test_expired_cookies_are_named_and_blame_no_video(youtube, tmp_path):
    (tmp_path / "mine.txt").write_text(COOKIES)
    youtube.signs_out, youtube.answers[ID] = True, {"error": "Sign in to confirm your age"}
    failure = failure_of(tmp_path, tmp_path / "mine.txt")
    assert (failure.trouble, "expired" in str(failure)) == (Trouble.SET_UP, True)


def test_no_network_is_not_the_videos_fault(youtube, tmp_path):
    youtube.shutdown()
    youtube.socket.shutdown(2)  # the port stays ours, and refuses
    assert failure_of(tmp_path).trouble is Trouble.UNREACHABLE


def test_a_file_past_the_size_limit_is_not_fetched(youtube, tmp_path, monkeypatch):
    monkeypatch.setitem(fetch._OPTIONS, "max_filesize", 5)
    youtube.videos[ID] = b"too large"
    assert "limit" in str(failure_of(tmp_path))


def test_only_an_id_is_fetched(youtube, tmp_path):
    with pytest.raises(DownloadFailed, match="not a YouTube id"):
        fetch_video(f"{youtube.url}/video/{ID}", tmp_path)
    assert not youtube.requests


def test_cookies_are_sent_and_their_file_is_left_alone(youtube, tmp_path, tmp_path_factory):
    youtube.videos[ID] = b"the video"
    cookies = tmp_path_factory.mktemp("home") / "mine.txt"
    cookies.write_text(COOKIES)
    fetch_video(ID, tmp_path, cookies)
    assert "SID=secret" in youtube.cookies[0]
    assert cookies.read_text() == COOKIES


def test_a_broken_cookie_file_is_named_and_never_quoted(youtube, tmp_path, capfd):
    (tmp_path / "mine.txt").write_text("SID=secret\n")
    failure = failure_of(tmp_path, tmp_path / "mine.txt")
    assert failure.trouble is Trouble.SET_UP
    assert "mine.txt" in str(failure)
    assert "secret" not in str(failure) + "".join(capfd.readouterr())
