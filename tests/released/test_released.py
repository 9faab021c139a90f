"""What people stored with a released version opens whole. `make.py` says how each fixture was made."""

import hashlib
import json
import shutil
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import PASSWORD
from tests.support.installation import Api, Installation
from tests.support.servers import INITDB, Postgres

FIXTURE = Path(__file__).with_name("a07e27c")
ANSWERS = json.loads((FIXTURE / "answers.json").read_text())
RELEASE = ANSWERS["api"]["owner"]["releases/1/"]
# Its owner never chose labelling rules, so it follows today's default.
ANSWERS["api"]["owner"]["datasets/1/labelling/"]["suggestions"] = "not-test"
for progress in ANSWERS["api"]["owner"]["datasets/1/progress/"]["results"]:
    del progress["held"]  # leases run out with time


def within(now, then):
    """`now` without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(within, now, then, strict=True))
    return now


@pytest.fixture(
    scope="module",
    params=[
        "upgraded in place",
        "restored on SQLite",
        pytest.param("restored on PostgreSQL", marks=pytest.mark.cluster),
    ],
)
def opened(request, tmp_path_factory):
    """The installation, served with no workers, so that its queued job waits."""
    home, environment = tmp_path_factory.mktemp("released"), {}
    with ExitStack() as stack:
        if request.param.endswith("PostgreSQL"):
            if not INITDB:
                pytest.skip("needs PostgreSQL")
            environment = stack.enter_context(Postgres()).environment
        installation = Installation(home, **environment)
        stack.callback(installation.close)
        if request.param.startswith("restored"):
            installation.json("restore", FIXTURE / "backup.zip")
        else:
            shutil.unpack_archive(FIXTURE / "home.zip", home)
        yield installation.serve("--no-workers")


def test_everything_is_there_and_the_work_goes_on(opened):
    people = {name: Api(opened, token) for name, token in ANSWERS["tokens"].items()}
    for name, answers in ANSWERS["api"].items():
        for path, then in answers.items():
            assert within(people[name].get(path), then) == then, path

    owner = people["owner"]
    sign_in = (
        "from django.contrib.auth.models import User\n"
        f"print(sum(user.check_password({PASSWORD!r}) for user in User.objects.all()))"
    )
    assert opened.python(sign_in) == "2"
    review = (
        owner.get("clips/2/annotation/workbench/"),
        people["labeller"].get("clips/2/annotation/workbench/"),
    )
    assert "One is missing." in json.dumps(review)

    with zipfile.ZipFile(FIXTURE / "backup.zip") as backup:
        stored = {name.removeprefix("files/") for name in backup.namelist()}
    files = ["exports/1/file/", "runs/2/model/"]
    for clip in ANSWERS["api"]["owner"]["datasets/1/clips/"]["results"]:
        kinds = ANSWERS["api"]["owner"][f"clips/{clip['id']}/"]["media"]
        files += [f"clips/{clip['id']}/media/{kind}/" for kind in kinds]
    for path in files:
        assert hashlib.sha256(owner.send("GET", path).content).hexdigest() in stored, path

    assert opened.json("release", "demo")["sha256"] == RELEASE["sha256"]
    scores = ANSWERS["api"]["owner"]["runs/2/"]["scores"]["blind"]["all"]
    assert within(opened.json("evaluate", 2, "demo@1")["all"], scores) == scores

    opened.start("worker", "--device", "cpu")
    queued = owner.get(f"runs/{ANSWERS['queued_run']}/")
    assert owner.finished(queued["job"])["state"] == "done"
    opened.create_user("newcomer")  # new rows take ids after the old ones


def test_an_export_gives_the_same_release_and_model_files_the_same_scores(installation):
    installation.json("import", FIXTURE / "export.zip", "--dataset", "demo")
    assert installation.json("release", "demo")["sha256"] == RELEASE["sha256"]
    for method, scores in ANSWERS["models"].items():
        scored = installation.json("evaluate", FIXTURE / f"{method}.model", "demo@1")["all"]
        assert within(scored, scores) == scores, method
