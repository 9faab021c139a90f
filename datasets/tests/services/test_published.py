import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from replab.commands import import_
from replab_datasets.models import Clip
from replab_datasets.services import published
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.tables import pose_layout, zipped

NAME = "countix-fitness-pose"
PINNED = published.PUBLISHED[NAME]


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A loopback server in place of the authors' repository. Like GitHub, it redirects first."""
    folder = pose_layout(tmp_path / "release")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(302 if self.path == "/archive" else server.status)
            self.send_header("Location", "/file")
            self.send_header("Content-Length", str(server.length if self.path == "/file" else 0))
            self.end_headers()
            self.wfile.write(server.body if self.path == "/file" else b"")

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.status, server.body = 200, zipped(folder, "Countix-Fitness-ddeabb0").read_bytes()
    server.length = len(server.body)
    server.checksums = {
        path: hashlib.sha256((folder / path).read_bytes()).hexdigest() for path in PINNED.checksums
    }
    url = f"http://127.0.0.1:{server.server_port}/archive"
    monkeypatch.setitem(published.PUBLISHED, NAME, published.Published(PINNED.title, url, server.checksums))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def test_the_dashboard_fetches_previews_and_imports_the_release(host, site, dataset, run_jobs):
    address = site.post(f"/datasets/{dataset.pk}/import/").url
    assert run_jobs() == []
    assert "2 train, 2 test" in site.get(address).text
    assert not dataset.clips.exists()
    site.post(f"{address}confirm/")
    assert (run_jobs(), dataset.clips.count()) == ([], 5)


def test_the_command_fetches_and_imports_the_release(host, db, monkeypatch):
    monkeypatch.setattr(import_, "start", lambda: None)
    result = CliRunner().invoke(import_.command, ["--fetch", NAME, "--dataset", "fetched"])
    assert "2 train, 2 test" in result.output
    assert Clip.objects.filter(dataset__name="fetched").count() == 5


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        (lambda host: setattr(host, "status", 404), "could not be fetched from http://127.0.0.1"),
        (lambda host: setattr(host, "body", host.body[:500]), "cut off"),
        (lambda host: setattr(host, "length", 2**40), "larger than 4 GB"),
        (lambda host: host.checksums.update({"annotation/test.csv": "0" * 64}), "is not the pinned release"),
    ],
)
def test_a_failed_fetch_says_why_and_imports_nothing(host, api, dataset, run_jobs, fault, problem):
    fault(host)
    upload = api.post(f"/api/datasets/{dataset.pk}/imports/fetch/", {"published": NAME}, format="json").json()
    assert problem in run_jobs()[0].error
    assert api.post(f"/api/imports/{upload['id']}/confirm/", {}, format="json").status_code == 409


@needs_shared_data
def test_the_pinned_checksums_are_those_of_the_authors_files():
    for path, sha256 in PINNED.checksums.items():
        assert hashlib.sha256((SHARED_DATA / NAME / path).read_bytes()).hexdigest() == sha256
