import hashlib
import io
import zipfile
from dataclasses import dataclass

import pytest

from tests.support.holding import HoldingInstallation
from tests.support.installation import Api
from tests.support.servers import INITDB, REDIS, S3, Postgres, Redis
from tests.support.videos import write_bar_coded

EPOCHS = 10


def breakable(home, **environment):
    """An installation that soon notices a dead worker."""
    return HoldingInstallation(home, REPLAB_ORPHANED_AFTER_SECONDS="8", **environment)


@dataclass
class Lab:
    """A running installation with the demo released, and jobs to break."""

    installation: HoldingInstallation
    api: Api
    dataset: int = 0
    release: int = 0

    def load_demo(self):
        self.dataset = self.api.finished(self.api.post("demo/")["id"])["result"]["dataset"]
        self.release = self.api.post(f"datasets/{self.dataset}/releases/")["id"]
        return self

    def train(self):
        asked = {"method": "gmfl-net", "settings": {"epochs": EPOCHS, "augment": False}}
        (run,) = self.api.post(f"releases/{self.release}/train/", **asked)
        return run

    def finished_on_attempt(self, job_id):
        job = self.api.finished(job_id)
        assert job["state"] == "done", job
        return job["attempts"]

    def check_resumed(self, run):
        assert self.finished_on_attempt(run["job"]) == 2
        run = self.api.get(f"runs/{run['id']}/")
        assert "Going on from the last checkpoint." in run["log"]
        assert sorted(map(int, run["history"])) == list(range(1, EPOCHS + 1))
        assert run["scores"]["blind"]["all"]["clips"] == 6

    def upload(self, frames):
        """Gives the clip, and the id of the job that prepares it."""
        path = write_bar_coded(self.installation.home / f"{frames}.mp4", frames)
        files = {"file": (path.name, path.read_bytes())}
        clip = self.api.json("POST", f"datasets/{self.dataset}/clips/", files=files)
        return clip, self.api.get("jobs/?kind=prepare")["results"][0]["id"]

    def export(self):
        asked = {"format": "repcount-pose", "videos": True, "key_frames": True}
        return self.api.post(f"releases/{self.release}/exports/", **asked)

    def check_export(self, export):
        archive = self.api.send("GET", f"exports/{export['id']}/file/").content
        assert hashlib.sha256(archive).hexdigest() == self.api.get(f"exports/{export['id']}/")["sha256"]
        assert zipfile.ZipFile(io.BytesIO(archive)).testzip() is None


@pytest.fixture
def embedded(tmp_path):
    """What `make run` starts."""
    installation = breakable(tmp_path)
    try:
        api = installation.create_user()
        yield Lab(installation.serve(), api).load_demo()
    finally:
        installation.close()


@pytest.fixture(scope="module")
def servers():
    if not (INITDB and REDIS):
        pytest.skip("needs PostgreSQL and Redis")
    with Postgres() as postgres, Redis() as redis, S3() as s3:
        yield postgres, redis, s3


class Team(Lab):
    def add_worker(self):
        """In a data folder of its own, as on another machine."""
        home = self.installation.home / f"worker-{len(self.installation.processes)}"
        self.installation.start("worker", "--device", "cpu", REPLAB_HOME=str(home))

    def kill_worker_of(self, job_id):
        self.installation.held()
        name = self.api.get(f"jobs/{job_id}/")["worker"]
        (worker,) = [each for each in self.installation.processes if name.endswith(f":{each.pid}")]
        self.installation.kill(worker)
        self.add_worker()


@pytest.fixture(scope="module")
def team(servers, tmp_path_factory):
    """The processes of docker-compose.yml: a web server, and two workers that share no folder with it."""
    environment = {name: value for server in servers for name, value in server.environment.items()}
    installation = breakable(tmp_path_factory.mktemp("team"), **environment)
    try:
        team = Team(installation, installation.create_user())
        installation.serve("--no-workers")
        team.add_worker()
        team.add_worker()
        yield team.load_demo()
    finally:
        installation.close()
