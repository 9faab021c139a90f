import os
import shutil
import signal
import subprocess

import pytest

from replab_core.cores import core_count
from replab_jobs.kinds import videos_at_once
from tests.support import wait_until
from tests.support.holding import HoldingInstallation
from tests.support.installation import Installation, process_tree, wait_until_gone
from tests.support.videos import write_bar_coded


def test_every_job_finishes_after_a_kill_or_ctrl_c_and_a_new_start(embedded):
    installation, api = embedded.installation, embedded.api

    def cut_the_power():
        installation.held()
        installation.kill(installation.server)

    with installation.holding("Epoch"):
        run = embedded.train()
        installation.held()
        processes = process_tree(installation.server.pid)
        installation.server.kill()  # the supervisor alone: the rest must notice
        wait_until_gone(processes)
    installation.serve()
    embedded.check_resumed(run)

    with installation.holding("Copying videos"):
        export = embedded.export()
        cut_the_power()
    installation.serve()
    assert embedded.finished_on_attempt(export["job"]["id"]) == 2
    embedded.check_export(export)

    with installation.holding("Finding poses"):
        clip, preparing = embedded.upload(60)
        cut_the_power()
        installation.serve()
        installation.held()
        processes = process_tree(installation.server.pid)
        os.killpg(installation.server.pid, signal.SIGINT)
        assert installation.server.wait(60) == 0
        wait_until_gone(processes)
    assert "Traceback" not in installation.server.log.read_text()
    installation.serve()
    assert embedded.finished_on_attempt(preparing) == 3
    assert api.get(f"clips/{clip['id']}/")["frame_count"] == 60

    with installation.holding("Finding poses"):
        _, cancelled = embedded.upload(61)
        held = installation.held()
        # It gives way to pages, which on Linux its niceness does only within the server's session.
        server = installation.server.pid
        assert os.getsid(held) == os.getsid(server)
        assert os.getpriority(os.PRIO_PROCESS, held) > os.getpriority(os.PRIO_PROCESS, server)
        api.post(f"jobs/{cancelled}/cancel/")
        wait_until_gone([held])
    wait_until(lambda: not list(installation.home.glob("scratch/job-*")))
    assert api.get(f"jobs/{cancelled}/")["state"] == "cancelled"


def test_a_backlog_of_videos_shares_processes_and_outlives_one_that_is_killed(tmp_path):
    installation = HoldingInstallation(tmp_path / "home")
    try:
        api = installation.create_user()
        installation.serve("--no-workers")
        clips = f"datasets/{api.post('datasets/', name='lab')['id']}/clips/"
        lengths = range(40, 42 + 3 * videos_at_once(core_count()))
        for frames in lengths:
            video = write_bar_coded(tmp_path / "a.mp4", frames).read_bytes()
            api.json("POST", clips, files={"file": (f"{frames}.mp4", video)})
        with installation.holding("Finding poses"):
            installation.start("worker", "--queues", "prepare")
            os.kill(installation.held(), signal.SIGKILL)
        jobs = [api.finished(job["id"]) for job in api.get("jobs/?kind=prepare")["results"]]
        assert sorted(job["attempts"] for job in jobs) == [1] * (len(lengths) - 1) + [2]
        assert [clip["frame_count"] for clip in api.get(clips)["results"]] == list(lengths)
        processes = {installation.process_of(job["id"]) for job in jobs}
        assert len(processes) < len(jobs)
        wait_until_gone(processes)  # once the queue is empty
    finally:
        installation.close()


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
