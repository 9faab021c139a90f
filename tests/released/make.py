"""Make a released version's fixture: `python -m tests.released.make CHECKOUT FOLDER`.

CHECKOUT is that version's source. It is driven through its commands and its API, and what it answers is kept
in `answers.json`. A fixture is made once and never changed.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.installation import Installation

SHORT_TRAINING = {
    "phasenet": ["--preset", "quick"],
    "racnet-pose": ["--set", "epochs=10", "--set", "embedding=32", "--set", "stages=1"],
}


def cycles(*bounds):
    starts = [{"kind": "start", "frame": frame} for frame in bounds[:-1]]
    return [*starts, {"kind": "pose2", "frame": bounds[0] + 9}, {"kind": "end", "frame": bounds[-1]}]


def label(people, dataset):
    """A draft with history, a clip that was sent back with a comment, and one that a reviewer accepted."""
    owner, labeller = people["owner"], people["labeller"]
    clips = [clip["id"] for clip in owner.get(f"datasets/{dataset}/clips/?state=todo")["results"]]
    for clip in clips:
        for version, marks in enumerate([cycles(8, 38), cycles(8, 38, 70)]):
            labeller.json("PUT", f"clips/{clip}/annotation/", json={"version": version, "marks": marks})
    _, returned, accepted = clips
    for clip in (returned, accepted):
        labeller.post(f"clips/{clip}/annotation/submit/", version=2, seconds=20)
    comment = {"labeller": "labeller", "frame": 38, "text": "One is missing.", "send_back": True}
    owner.post(f"clips/{returned}/review/comments/", **comment)
    saved = owner.json("PUT", f"clips/{accepted}/review/", json={"version": 0, "marks": cycles(8, 39, 70)})
    owner.post(f"clips/{accepted}/review/submit/", version=saved["version"])
    return clips


def ask(people, dataset, labelled):
    clips = [clip["id"] for clip in people["owner"].get(f"datasets/{dataset}/clips/")["results"]]
    parts = ("", "actions/", "members/", "clips/", "releases/", "labelling/", "progress/")
    paths = {
        "owner": [
            *(f"datasets/{dataset}/{part}" for part in parts),
            *(f"clips/{clip}/" for clip in clips),
            *("releases/1/", "releases/1/exports/", "releases/1/runs/", "releases/1/leaderboard/"),
            *("runs/1/", "runs/1/clips/", "runs/2/", "jobs/"),
        ],
        "labeller": [f"clips/{clip}/{part}/" for clip in labelled for part in ("annotation", "history")],
    }
    return {name: {path: people[name].get(path) for path in paths[name]} for name in paths}


def make(installation, folder):
    people = {"owner": installation.create_user(), "labeller": installation.create_user("labeller", False)}
    owner = people["owner"]
    installation.serve()
    dataset = owner.finished(owner.post("demo/")["id"])["result"]["dataset"]
    installation.python(
        "from django.contrib.auth.models import User\n"
        f"User.objects.get(username='labeller').memberships.create(dataset_id={dataset}, role='labeller')"
    )
    labelled = label(people, dataset)
    owner.post(f"datasets/{dataset}/releases/")
    owner.post("releases/1/exports/", format="repcount")
    owner.post("releases/1/train/", method="gmfl-net", settings={"epochs": 10, "width": 16})
    for job in owner.get("jobs/")["results"]:
        assert owner.finished(job["id"])["state"] == "done"
    installation.kill(installation.server)
    installation.serve("--no-workers")
    (queued,) = owner.post("releases/1/train/", method="gmfl-net", settings={"epochs": 1, "width": 8})
    answers = {
        "tokens": {name: api.token for name, api in people.items()},
        "api": ask(people, dataset, labelled),
        "queued_run": queued["id"],
        "models": {},
    }
    installation.kill(installation.server)
    installation.json("backup", folder / "backup.zip")
    installation.json("export", "demo@1", folder / "export.zip", "--format", "replab", "--videos")
    pack_home(installation.home, folder / "home")
    for method, options in SHORT_TRAINING.items():
        trained = installation.json("train", method, "demo@1", *options)
        shutil.copyfile(trained["model"], folder / f"{method}.model")
        answers["models"][method] = trained["all"]
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


def pack_home(home, target):
    """The database, the files and the queue. The secret key, the logs and the caches are left out."""
    with tempfile.TemporaryDirectory() as copy:
        with closing(sqlite3.connect(home / "replab.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [f"{copy}/replab.sqlite3"])
        for name in ("files", "queue"):
            shutil.copytree(home / name, Path(copy, name))
        shutil.make_archive(target, "zip", copy)


if __name__ == "__main__":
    checkout, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    folder.mkdir()
    with tempfile.TemporaryDirectory() as home:
        installation = Installation(Path(home), PYTHONPATH=str(checkout), PYTHONSAFEPATH="1")
        try:
            make(installation, folder)
        finally:
            installation.close()
