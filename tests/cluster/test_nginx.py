"""RepLab behind a real nginx, with the manual's configuration."""

import re
import shutil
import signal
import subprocess

import pytest
import requests

from tests.support import PASSWORD, ROOT
from tests.support.installation import Installation
from tests.support.servers import Server
from tests.support.videos import write_bar_coded

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
pytestmark = [pytest.mark.cluster, pytest.mark.skipif(not NGINX, reason="needs nginx")]


class Nginx(Server):
    stop_signal = signal.SIGTERM

    def configure(self, folder, upstream):
        self.certificate = folder / "fullchain.pem"
        request = (
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=RepLab -addext subjectAltName=IP:127.0.0.1"
        )
        files = ["-out", self.certificate, "-keyout", folder / "privkey.pem"]
        subprocess.run([*request.split(), *files], capture_output=True, check=True)
        site = (ROOT / "docs" / "nginx.conf").read_text()
        site = site.replace("listen 443", f"listen 127.0.0.1:{self.port}").replace(
            "/etc/ssl/replab", str(folder)
        )
        site = site.replace("http://127.0.0.1:8000", upstream)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
        main = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {scratch}\n{site} }}")
        self.command = [NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]
        return self


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Signed in through nginx, by the link that RepLab printed and then by password."""
    folder, nginx = tmp_path_factory.mktemp("nginx"), Nginx()
    url = f"https://127.0.0.1:{nginx.port}"
    installation = Installation(folder / "home", REPLAB_URL=url)
    try:
        installation.serve("--no-workers")
        with nginx.configure(folder, installation.url), requests.Session() as session:
            session.trust_env, session.verify, session.url = False, str(nginx.certificate), url
            session.headers["Origin"] = url
            link = installation.printed(r"(\S+/setup/\S+)")
            assert link.startswith(url)
            submit(session, link, username="owner", password1=PASSWORD, password2=PASSWORD)
            session.cookies.clear()
            submit(session, f"{url}/sign-in/", username="owner", password=PASSWORD)
            session.headers["X-CSRFToken"] = session.cookies["replab_csrf"]
            yield session
    finally:
        installation.close()


def submit(session, address, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', session.get(address).text)[1]
    answer = session.post(address, fields | {"csrfmiddlewaretoken": token})
    assert (answer.status_code, answer.url) == (200, f"{session.url}/")


def test_a_large_video_goes_up_and_comes_back_in_ranges(browser, tmp_path):
    padding = 64 * 2**20
    video = write_bar_coded(tmp_path / "long.mp4").read_bytes()
    video += padding.to_bytes(4) + b"free" + bytes(padding - 8)  # a box that players pass over
    dataset = browser.post(f"{browser.url}/api/datasets/", json={"name": "gym"}).json()["id"]
    answer = browser.post(f"{browser.url}/api/datasets/{dataset}/clips/", files={"file": ("long.mp4", video)})
    assert answer.status_code == 201, answer.text
    original = f"{browser.url}/api/clips/{answer.json()['id']}/media/original/"
    part = browser.get(original, headers={"Range": "bytes=100-1099"})
    assert (part.status_code, part.content) == (206, video[100:1100])
    assert part.headers["Content-Range"] == f"bytes 100-1099/{len(video)}"
    assert browser.get(original, headers={"Range": "bytes=-5"}).content == video[-5:]
    assert browser.get(original, headers={"If-None-Match": part.headers["ETag"]}).status_code == 304
    assert browser.get(original).content == video
