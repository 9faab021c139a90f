import json
import shutil
import socket

from tests.support import ROOT
from tests.support.installation import Installation


def to_mend(installation):
    done = installation.run("doctor", "--json")
    problems = {
        each["check"]: each["message"] for each in json.loads(done.stdout)["checks"] if not each["ok"]
    }
    assert done.returncode == bool(problems)
    return problems


def test_a_new_installation_needs_no_mending(installation):
    assert to_mend(installation) == {}


def test_each_fault_is_named_with_what_to_change(tmp_path):
    (tmp_path / "a-file").touch()
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*unanswered.getsockname())
        faults = {
            "database": ("DATABASE_URL", f"postgres://replab:secret@{address}/replab"),
            "broker": ("REPLAB_BROKER_URL", f"redis://:secret@{address}/0"),
            "file store": ("REPLAB_FILES", str(tmp_path / "a-file")),
            "pose networks": ("REPLAB_POSE_MODELS", str(tmp_path)),
            "yt-dlp": ("REPLAB_YOUTUBE_COOKIES", str(tmp_path / "no-cookies.txt")),
        }
        problems = to_mend(Installation(tmp_path / "home", **dict(faults.values())))
    assert problems.keys() == faults.keys()
    assert "no-cookies.txt" in problems.pop("yt-dlp")
    assert all(faults[check][0] in message and "secret" not in message for check, message in problems.items())


def test_a_store_that_lacks_files_is_found(installation):
    shutil.unpack_archive(ROOT / "tests" / "released" / "a07e27c" / "home.zip", installation.home)
    installation.python("")
    shutil.rmtree(next((installation.home / "files").iterdir()))
    assert "lacks" in to_mend(installation)["file store"]
