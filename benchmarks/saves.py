"""Sixteen labellers ask for a clip at once, then save 24 marks as fast as they can, on each database."""

import http.client
import json
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np

from tests.support.installation import Installation
from tests.support.servers import INITDB, Postgres

CLIENTS, MARKS, CLIPS, SECONDS = 16, 24, 20_000, 15
LABEL_STUDIO_PER_SECOND = 10.6  # version 1.23 with its defaults, measured apart from this run
CSRF = "x" * 32
SEED = f"""
import json
from replab_datasets.models import Clip
from replab_datasets.services.datasets import create_dataset
from tests.support.workbench_data import person
dataset = create_dataset("lab")
Clip.objects.bulk_create(Clip(dataset=dataset, name=str(n), frame_count=10**6) for n in range({CLIPS}))
people = [person(f"person{{n}}") for n in range({CLIENTS})]
for user, _ in people:
    dataset.members.create(user=user, role="labeller")
print(json.dumps([keys["cookie"] for _, keys in people]))
"""


class Labeller:
    """Signed in as the page is, on a connection of its own."""

    def __init__(self, url, cookie):
        self.connection = http.client.HTTPConnection(url.removeprefix("http://"))
        cookies = f"replab_session={cookie}; replab_csrf={CSRF}"
        self.headers = {"Cookie": cookies, "X-CSRFToken": CSRF, "Content-Type": "application/json"}
        self.acknowledged = {}

    def send(self, method, path, body=None):
        self.connection.request(method, f"/api/{path}", body and json.dumps(body).encode(), self.headers)
        response = self.connection.getresponse()
        answer = json.loads(response.read())
        assert response.status == 200, answer
        return answer

    def take_clip(self):
        started = time.perf_counter()
        self.clip = self.send("POST", "datasets/1/next-clip/")["clip"]
        return time.perf_counter() - started

    def save_until(self, deadline):
        times = []
        while (started := time.perf_counter()) < deadline:
            version = len(self.acknowledged)
            frames = [version + 10 * place for place in range(MARKS)]
            marks = [{"kind": "pose1", "frame": frame, "origin": "placed", "model": ""} for frame in frames]
            body = {"version": version, "marks": marks, "action": "", "dismissed": [], "seconds": 1}
            self.acknowledged[self.send("PUT", f"clips/{self.clip}/annotation/", body)["version"]] = frames
            times.append(time.perf_counter() - started)
        return times

    def lost_saves(self):
        self.connection.close()
        kept = {}
        for page in count(1):
            answer = self.send("GET", f"clips/{self.clip}/history/?page={page}")
            kept |= {one["version"]: [mark["frame"] for mark in one["marks"]] for one in answer["results"]}
            if not answer["next"]:
                break
        return sum(kept.get(version) != frames for version, frames in self.acknowledged.items())


def cpu_seconds(group):
    """Of a process group, from Linux's /proc."""
    ticks = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has just ended
            fields = (process / "stat").read_text().rpartition(")")[2].split()
            ticks += int(fields[11]) + int(fields[12]) if int(fields[2]) == group else 0
    return ticks / os.sysconf("SC_CLK_TCK")


def measure(title, installation):
    cookies = json.loads(installation.python(SEED))
    installation.serve("--no-workers")
    people = [Labeller(installation.url, cookie) for cookie in cookies]
    with ThreadPoolExecutor(CLIENTS) as pool:
        waits = list(pool.map(Labeller.take_clip, people))
        cpu, started = cpu_seconds(installation.server.pid), time.perf_counter()
        times = np.concatenate(list(pool.map(Labeller.save_until, people, [started + SECONDS] * CLIENTS)))
        rate = len(times) / (time.perf_counter() - started)
        cpu = cpu_seconds(installation.server.pid) - cpu
    installation.kill(installation.server)
    installation.serve("--no-workers")
    lost = sum(person.lost_saves() for person in people)
    median, p95 = np.percentile(times, [50, 95]) * 1000
    ratio = rate / LABEL_STUDIO_PER_SECOND
    print(f"{title}: {rate:.0f} saves a second (target 150), {ratio:.0f}× Label Studio's")
    print(f"  median {median:.0f} ms, p95 {p95:.0f} ms (target 250), slowest {times.max() * 1000:.0f} ms")
    print(f"  {cpu / len(times) * 1000:.1f} ms of the web server's CPU time for each")
    print(f"  after kill -9, {lost} of {len(times):,} acknowledged saves are missing")
    different = len({person.clip for person in people})
    print(f"  {CLIENTS} asked at once: {different} different clips of {CLIPS:,}, in {max(waits):.2f} s")
    assert (lost, different) == (0, CLIENTS)


def run(title, **environment):
    with tempfile.TemporaryDirectory() as home:
        installation = Installation(Path(home), **environment)
        try:
            measure(title, installation)
        finally:
            installation.close()


if __name__ == "__main__":
    run("SQLite")
    if INITDB:
        with Postgres() as postgres:
            run("PostgreSQL", **postgres.environment)
    else:
        print("PostgreSQL is not installed, so it was not measured.")
