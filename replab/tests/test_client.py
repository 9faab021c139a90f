"""`Client` and plug-ins against a real server, with the manual's own examples."""

import re
import subprocess
import sys

import pytest

import replab
from tests.support import ROOT, SOURCES
from tests.support.installation import Installation
from tests.support.videos import write_bar_coded


def example_in(page):
    return re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """With the manual's plug-in installed, and one that still imports the old names."""
    packages = tmp_path_factory.mktemp("packages")
    (packages / "tempo.py").write_text(example_in("adding-a-method.md"))
    (packages / "outdated.py").write_text("from ml.methods.base import Method\n")
    (about := packages / "plugins-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: plugins\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[replab.methods]\ntempo = tempo:Tempo\nold = outdated:Old\n")
    installation = Installation(tmp_path_factory.mktemp("home"), PYTHONPATH=f"{SOURCES}:{packages}")
    try:
        installation.token = installation.create_user().token
        yield installation.serve()
    finally:
        installation.close()


@pytest.fixture(scope="module")
def server(served):
    with replab.Client(served.url, served.token) as client:
        dataset = client.wait(client.request("POST", "demo/"))["result"]["dataset"]
        client.request("POST", f"datasets/{dataset}/releases/")
        yield client


def test_the_manuals_model_trains_outside_and_ranks(served, server, tmp_path):
    environment = served.environment | {"REPLAB_URL": served.url, "REPLAB_TOKEN": served.token}
    command = [sys.executable, "-c", example_in("python.md")]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    (entry,) = [each for each in server.leaderboard("demo@1") if each["method"] == "my-network"]
    assert (entry["all"]["clips"], entry["all"]["obo"]["mean"]) == (6, 1)
    assert "my-network" in done.stdout


def test_a_release_with_videos_is_waited_for_and_downloaded(server, tmp_path):
    archive = server.download_release("demo@1", tmp_path / "new" / "demo.zip", videos=True)
    clip = replab.load_release(archive, "test")[0]
    assert len(clip.frames) == len(clip.poses) > clip.cycles[-1][1]


def test_a_video_is_uploaded_prepared_and_listed(server, tmp_path):
    server.create_dataset("gym")
    clip = server.upload("gym", write_bar_coded(tmp_path / "übung 1.mp4", 12), action="squat", split="test")
    server.wait(server.jobs(kind="prepare")[0])
    (listed,) = server.clips("gym", split="test")
    assert (listed["id"], listed["name"], listed["frame_count"]) == (clip["id"], "übung 1.mp4", 12)
    assert server.clips("gym", split="train") == []


def test_an_entrant_downloads_previews_ranks_and_withdraws(served, server, tmp_path):
    server.request("PUT", "releases/1/challenge/", json={"open": True})
    token = served.create_user("entrant", is_superuser=False).token
    served.python(
        "from django.contrib.auth.models import User\n"
        "User.objects.get(username='entrant').memberships.create(dataset_id=1, role='entrant')"
    )
    entrant = replab.Client(served.url, token)
    archive = entrant.download_release("demo@1", tmp_path / "data.zip")
    assert all(clip.count for clip in replab.load_release(archive, "train"))
    test = replab.load_release(archive, "test")
    assert [(clip.count, clip.cycles) for clip in test] == [(None, ())] * 6

    def ranks():
        return "guess" in [entry["method"] for entry in entrant.leaderboard("demo@1")]

    counts, cycles = {clip.name: 4.5 for clip in test}, {clip.name: [(5, 35)] for clip in test}
    entry = entrant.submit_predictions("demo@1", "guess", counts, cycles, preview=True)
    assert not ranks()
    entrant.edit_entry(entry["id"], ranked=True)
    assert ranks()
    entrant.delete_run(entry["id"])
    assert not ranks()


def test_mistakes_are_named(served, server, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    mistakes = {
        "token is not known": replab.Client(served.url, "wrong").datasets,
        "cannot be reached": replab.Client("127.0.0.1", served.token).datasets,
        "no dataset called “gyn”": lambda: server.clips("gyn"),
        "no release demo@9": lambda: server.leaderboard("demo@9"),
        "such as demo@1": lambda: server.leaderboard("demo"),
        "not a readable video": lambda: server.upload("demo", tmp_path / "notes.mp4"),
        'format: "csv" is not': lambda: server.download_release("demo@1", tmp_path / "a.zip", "csv"),
        "no test clip called x": lambda: server.submit_predictions("demo@1", "mine", {"x": 1}),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(replab.UserError, match=message):
            mistake()


def test_a_plug_in_trains_while_a_broken_one_is_named_with_advice(served, server):
    names = {method["name"] for method in server.request("GET", "methods/")["results"]}
    assert {"tempo", "old"} & names == {"tempo"}
    (run,) = server.request("POST", "releases/1/train/", json={"method": "tempo"})
    server.wait(run["job"])
    assert "tempo" in [entry["method"] for entry in server.leaderboard("demo@1")]
    advice = r"(“old” \(outdated:Old\) cannot be loaded: ModuleNotFoundError.*imports from replab.methods)"
    assert served.printed(advice)
    with pytest.raises(replab.UserError, match=advice):
        server.request("POST", "releases/1/train/", json={"method": "old"})
