"""Time what changes or reads a whole dataset, through the page, the API and the command.

python -m benchmarks.changes [10] [8611] [100000]
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.running import start_in_process
from benchmarks.timing import timed
from tests.support.confirming import confirm
from tests.support.installation import Installation

SIZES = (10, 8_611, 100_000)
MARKS = [{"kind": "start", "frame": 5}, {"kind": "end", "frame": 30}]


def time_requests(client, dataset):
    from replab_jobs.foreground import work_through
    from replab_jobs.models import Job

    def send(interface, feature, method, address, body=None, **options):
        if interface == "API":
            address, options = f"/api/{address}", {"content_type": "application/json"}
        with timed(interface, feature):
            response = getattr(client, method)(address, body or {}, **options)
        assert response.status_code < 400, (address, response.text)
        return response

    here = f"datasets/{dataset.pk}/"
    dataset.clips.filter(pk=dataset.clips.order_by("pk")[0].pk).update(state="todo", labels=None)
    clip = send("API", "the next clip", "post", f"{here}next-clip/").json()["clip"]
    send("API", "save marks", "put", f"clips/{clip}/annotation/", {"version": 0, "marks": MARKS})
    send("API", "submit them", "post", f"clips/{clip}/annotation/submit/", {"version": 1})
    send("API", "the next clip to review", "post", f"{here}next-review/")
    send("API", "another tolerance for agreement", "patch", f"{here}labelling/", {"tolerance": 5})
    send("API", "assign every free clip", "post", f"{here}assignments/", {"labellers": ["labeller-0"]})
    everything = {"everything": "on", "change": "action:squat"}
    with timed("page", "set every clip's action"):
        confirm(client, client.post(f"/{here}clips/change/", everything))
    send("page", "open the next release", "get", f"/{here}releases/new/", headers={"HX-Request": "true"})
    with timed("API", "cut a release"):
        assert client.post(f"/api/{here}releases/").status_code in (201, 202)
        assert work_through(Job.objects.filter(kind="release")) == []


def time_commands(installation, name):
    for feature, *arguments in (
        ("audit, without the model", "audit", name, "--no-model"),
        ("split anew", "split", name),
        ("cut a release", "release", name),
        ("compare two releases", "release", f"{name}@2", "--compare", f"{name}@1"),
        ("export a table", "export", f"{name}@2", installation.home / name, "--format", "repcount"),
        ("erase one person in 500 from two releases", "erase", name, "--where", "person=p1", "--yes"),
    ):
        with timed("command", feature):
            installation.json(*arguments)


def main(installation, sizes):
    client, owner = start_in_process()
    from benchmarks.busy_dataset import fill

    for size in sizes:
        dataset = fill(size, owner)
        print(f"{size:,} clips")
        time_requests(client, dataset)
        time_commands(installation, dataset.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REPLAB_HOME"] = folder
        main(Installation(Path(folder)), list(map(int, sys.argv[1:])) or SIZES)
