import os
import shutil
import signal
import subprocess

import pytest

from tests.installation import Installation
from tests.support import wait_until
from tests.videos import write_bar_coded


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


def all_gone(pids):
    return not any(process_tree(pid) for pid in pids)


def test_every_job_finishes_after_a_kill_or_ctrl_c_and_a_new_start(embedded):
    installation, api = embedded.installation, embedded.api

    run = embedded.train()
    processes = process_tree(installation.server.pid)
    installation.server.kill()  # the supervisor alone: the rest must notice
    wait_until(lambda: all_gone(processes), what="the orphans to end")
    installation.serve()
    embedded.check_resumed(run)

    export = embedded.export()
    embedded.at_work(export["job"]["id"])
    installation.kill(installation.server)
    installation.serve()
    assert api.finished(export["job"]["id"])["state"] == "done"
    embedded.check_export(export)

    clip, preparing = embedded.upload(900)
    embedded.at_work(preparing)
    installation.kill(installation.server)
    installation.serve()
    wait_until(lambda: api.get(f"jobs/{preparing}/")["attempts"] == 2)

    processes = process_tree(installation.server.pid)
    os.killpg(installation.server.pid, signal.SIGINT)
    assert installation.server.wait(60) == 0
    wait_until(lambda: all_gone(processes), 10, "every process to end after Ctrl-C")
    assert "Traceback" not in installation.server.log.read_text()
    installation.serve()
    assert api.finished(preparing)["attempts"] == 3
    assert api.get(f"clips/{clip['id']}/")["frame_count"] == 900

    _, cancelled = embedded.upload(3000)
    embedded.at_work(cancelled)
    api.post(f"jobs/{cancelled}/cancel/")
    wait_until(lambda: not (installation.home / "scratch" / f"job-{cancelled}").exists())
    assert api.get(f"jobs/{cancelled}/")["state"] == "cancelled"


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_fails_the_job_with_its_cause_and_a_retry_finishes_it(tmp_path, small_disk):
    installation = Installation(tmp_path / "home", REPLAB_FILES=str(small_disk))
    try:
        api = installation.create_user()
        installation.serve("--no-workers")
        clips = f"datasets/{api.post('datasets/', name='lab')['id']}/clips/"
        first, second = (
            {"file": ("a.mp4", write_bar_coded(tmp_path / "a.mp4", n).read_bytes())} for n in (60, 61)
        )
        clip = api.json("POST", clips, files=first)
        (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free))

        refused = api.send("POST", clips, files=second)
        assert (refused.status_code, api.get(clips)["count"]) == (507, 1)
        assert "disk is full" in refused.json()["detail"]
        installation.start("worker", "--queues", "prepare")
        job = api.finished(api.get("jobs/?kind=prepare")["results"][0]["id"])
        assert job["state"] == "failed"
        assert "No space left on device" in job["error"]
        assert api.send("GET", f"clips/{clip['id']}/media/proxy/").status_code == 404
        assert len(list(small_disk.glob("*/*"))) == 1

        (small_disk / "filler").unlink()
        api.post(f"jobs/{job['id']}/retry/")
        assert api.finished(job["id"])["state"] == "done"
    finally:
        installation.close()
