"""A real installation in a folder of its own, driven from outside as a user would."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
import requests

from tests.support import PASSWORD, SOURCES, wait_until


def process_tree(root):
    listing = subprocess.run(
        ["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True, check=True
    )
    rows = [line.split() for line in listing.stdout.splitlines()]
    parents = {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}
    tree = {root}
    while children := {pid for pid in parents if parents[pid] in tree} - tree:
        tree |= children
    return tree & set(parents)


def wait_until_gone(pids):
    wait_until(lambda: not any(map(process_tree, pids)), what=f"the processes {pids} to end")


class Installation:
    executable = sys.executable

    def __init__(self, home, **environment):
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.added = home, environment
        self.environment = {**os.environ, "REPLAB_HOME": str(home), "PYTHONPATH": SOURCES, **environment}
        self.environment.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)  # set for Playwright, in this process alone
        self.processes = []
        self.server = self.url = None

    def run(self, *arguments):
        command = [self.executable, "-m", "replab", *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def python(self, code):
        """Runs code with Django started on this installation, and gives what it prints."""
        command = [self.executable, "-c", f"from replab.bootstrap import start; start()\n{code}"]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, *arguments, **environment):
        """A command in the background, in a process group of its own. Its output goes to `.log`."""
        log = self.home / f"process-{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [self.executable, "-m", "replab", *map(str, arguments)],
                env=self.environment | environment,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, *arguments):
        """Starts the server, on the same port as the last time."""
        self.server = self.start("serve", "--port", self.url.split(":")[-1] if self.url else 0, *arguments)
        self.url = self.printed(r"RepLab is at (\S+)/")
        assert requests.get(f"{self.url}/health/", timeout=120).ok
        return self

    def printed(self, pattern):
        def search():
            found = re.search(pattern, self.server.log.read_text())
            assert found or self.server.poll() is None, self.server.log.read_text()
            return found

        return wait_until(search, what=pattern)[1]

    def create_user(self, name="owner", is_superuser=True):
        """Gives a client of the API with this user's token."""
        token = self.python(
            "from django.contrib.auth.models import User\n"
            "from replab_accounts.services import create_api_token\n"
            f"user = User.objects.create_user({name!r}, password={PASSWORD!r}, is_superuser={is_superuser})\n"
            "print(create_api_token(user, 'tests')[1])"
        )
        return Api(self, token)

    def kill(self, process):
        """As a power cut would. Its children hold its port until they are gone too."""
        processes = process_tree(process.pid) if process.poll() is None else set()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        wait_until_gone(processes)

    def close(self):
        for process in self.processes:
            self.kill(process)


class Api:
    def __init__(self, installation, token):
        self.installation, self.token = installation, token

    def send(self, method, path, **options):
        headers = {"Authorization": f"Token {self.token}", **options.pop("headers", {})}
        address = f"{self.installation.url}/api/{path}"
        return requests.request(method, address, headers=headers, timeout=120, **options)

    def json(self, method, path, **options):
        response = self.send(method, path, **options)
        assert response.ok, response.text
        return response.json() if response.content else None

    def get(self, path):
        return self.json("GET", path)

    def post(self, path, **body):
        return self.json("POST", path, json=body)

    def finished(self, job_id, seconds=300):
        def ended():
            job = self.get(f"jobs/{job_id}/")
            return job["state"] not in ("queued", "running") and job

        return wait_until(ended, seconds, f"job {job_id}")


@pytest.fixture
def installation(tmp_path):
    installation = Installation(tmp_path / "home")
    yield installation
    installation.close()
