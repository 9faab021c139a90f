"""The command line, as whole processes."""

import socket
import zipfile

import pytest

from tests.support.installation import Installation
from tests.support.servers import INITDB, Postgres

MAKE_DEMO = """
from django.contrib.auth.models import User
from replab_annotator.services.drafts import Edit, save_draft
from replab_datasets.demo.clips import demo_clips
from replab_datasets.services.demo import add_demo_clip, create_demo_dataset
dataset = create_demo_dataset(User.objects.create_user("owner"))
for made in demo_clips():
    clip = add_demo_clip(dataset, made)
save_draft(clip, User.objects.get(), Edit(0, made.labels.marks()))
"""
EVERY_ROW = """
import json
from django.apps import apps
for app in ("jobs", "accounts", "datasets", "ml", "annotator"):
    for model in apps.get_app_config(app).get_models():
        if model.__name__ == "FileHold":  # it lasts as long as a request or a job, and is in no backup
            continue
        print(json.dumps(list(model.objects.order_by("pk").values()), default=str, sort_keys=True))
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("home"))
    installation.python(MAKE_DEMO)
    installation.release = installation.json("release", "demo")
    installation.result = installation.json(
        "train", "gmfl-net", "demo@1", "--set", "epochs=2", "--set", "augment=no"
    )
    return installation


def test_the_model_that_train_prints_gives_the_same_scores_in_evaluate(trained):
    scores = trained.json("evaluate", trained.result["model"], "demo@1")
    assert scores["all"] == trained.result["all"]
    assert scores["usable"]["clips"] == 6


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["train", "gmfl-net", "demo@7"], "There is no release demo@7. The releases are: demo@1."),
        (["train", "gmfl-net", "demo@1", "--set", "epochs"], "--set takes KEY=VALUE, not “epochs”."),
        (["evaluate", "missing.zip", "demo@1"], "missing.zip is neither a model file nor a run's number."),
        (["evaluate", __file__, "demo@1"], "test_commands.py is not a RepLab model"),
        (["worker", "--queues", "trian"], "--queues takes some of"),
        (["restore", __file__], "This installation is in use."),
        (["relaese"], "No such command"),
    ],
)
def test_a_mistake_gives_one_line_and_no_traceback(trained, arguments, said):
    done = trained.run(*arguments)
    assert (done.returncode > 0, done.stdout, len(done.stderr.splitlines())) == (True, "", 1)
    assert said in done.stderr


def test_a_port_that_is_taken_is_named(trained):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot listen on 127.0.0.1:{port}" in trained.run("serve", "--port", port).stderr


def test_the_secret_key_is_generated_once_and_kept_private(trained):
    shown = trained.python("from django.conf import settings as s; print(s.DEBUG, s.SECRET_KEY)")
    assert shown == f"False {(trained.home / 'secret-key').read_text()}"
    assert (trained.home / "secret-key").stat().st_mode & 0o077 == 0


def test_the_web_process_imports_neither_torch_nor_openvino(trained):
    loaded = trained.python(
        "import sys; from django.urls import get_resolver; get_resolver().reverse_dict\n"
        "from replab_ml.methods.registry import get_method, method_names\n"
        "list(map(get_method, method_names()))\n"
        "print({'torch', 'openvino'} & set(sys.modules))"
    )
    assert loaded == "set()"


@pytest.mark.skipif(not INITDB, reason="needs PostgreSQL")
def test_a_backup_moves_everything_from_sqlite_to_postgresql(trained, tmp_path):
    trained.json("backup", tmp_path / "all.zip")
    with Postgres() as postgres:
        moved = Installation(tmp_path / "moved", **postgres.environment)
        moved.json("restore", tmp_path / "all.zip")
        assert moved.python(EVERY_ROW) == trained.python(EVERY_ROW)
        assert moved.json("release", "demo")["sha256"] == trained.release["sha256"]
        assert moved.json("evaluate", trained.result["run"], "demo@1")["all"] == trained.result["all"]


def test_a_damaged_backup_restores_nothing(trained, tmp_path):
    trained.json("backup", tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip", "a") as archive:
        archive.writestr(f"files/{'0' * 64}", "not what its name says")
    empty = Installation(tmp_path / "empty")
    assert "all.zip is not a whole RepLab backup" in empty.run("restore", tmp_path / "all.zip").stderr
    assert "none yet" in empty.run("release", "demo").stderr
