import pytest

from replab_datasets.youtube import fetch
from replab_datasets.youtube.fetch import fetch_video
from replab_datasets.youtube.trouble import DownloadFailed, Trouble
from tests.support.youtube import BOT_CHECK, RATE_LIMIT

ID = "-a_B0c1D2e3"
COOKIES = "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t4000000000\tSID\tsecret\n"


def failure_of(folder, cookies=None):
    with pytest.raises(DownloadFailed) as raised:
        fetch_video(ID, folder, cookies)
    return raised.value


def test_one_plain_720p_file_is_fetched(youtube, tmp_path):
    youtube.videos[ID] = b"the video"
    assert fetch_video(ID, tmp_path).read_bytes() == b"the video"
    assert youtube.requests == {("page", ID): 1, ("video", ID): 1}


@pytest.mark.parametrize(
    ("answer", "trouble", "reason"),
    [
        ({"error": RATE_LIMIT}, Trouble.RATE_LIMIT, "try again later"),
        ({"page_status": 429}, Trouble.RATE_LIMIT, "429"),
        ({"error": BOT_CHECK}, Trouble.BOT_CHECK, "not a bot."),
        ({"error": "Video unavailable. It is not available in your country"}, Trouble.BLOCKED, "country"),
        ({"error": "Sign in to confirm your age"}, Trouble.BLOCKED, "age"),
        ({"error": "Private video. Sign in if you've been granted access"}, Trouble.GONE, "Private video"),
        ({"error": "This video has been removed by the uploader"}, Trouble.GONE, "removed"),
        ({"error": "Video unavailable"}, Trouble.GONE, "Video unavailable"),
        ({"warning": "No supported JavaScript runtime could be found", "formats": []}, Trouble.SET_UP, "pip"),
        ({"is_live": True}, Trouble.UNFIT, "live"),
        ({"duration": 9000}, Trouble.UNFIT, "120 minutes"),
        ({"video_status": 403}, Trouble.UNKNOWN, "403"),
        ({"page_status": 503}, Trouble.UNKNOWN, "503"),
    ],
)
def test_each_refusal_is_understood(youtube, tmp_path, answer, trouble, reason):
    youtube.answers[ID] = answer
    failure = failure_of(tmp_path)
    assert failure.trouble is trouble
    assert reason in str(failure)
    assert not any(noise in str(failure) for noise in ("ERROR", "--cookies", "http://"))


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
