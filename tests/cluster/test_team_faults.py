import pytest
import requests

from tests.installation import Installation
from tests.support import wait_until

pytestmark = pytest.mark.cluster


def finished_on_attempt(team, job_id):
    job = team.api.finished(job_id)
    assert job["state"] == "done", job
    return job["attempts"]


def test_a_run_whose_worker_is_killed_goes_on_from_its_checkpoint(team):
    run = team.train()
    team.kill_worker_of(team.at_work(run["job"]))
    team.check_resumed(run)


def test_a_video_whose_worker_is_killed_is_prepared_by_another(team):
    clip, job_id = team.upload(400)
    team.kill_worker_of(team.at_work(job_id))
    assert team.api.send("GET", f"clips/{clip['id']}/media/proxy/").status_code == 404
    assert finished_on_attempt(team, job_id) == 2
    assert team.api.get(f"clips/{clip['id']}/")["frame_count"] == 400
    part = team.api.send("GET", f"clips/{clip['id']}/media/proxy/", headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.content) == (206, b"ftyp")
    assert "X-Amz-Signature" in part.url


def test_an_export_whose_worker_is_killed_is_served_only_once_it_is_whole(team):
    export = team.export()
    team.kill_worker_of(team.at_work(export["job"]["id"]))
    assert team.api.send("GET", f"exports/{export['id']}/file/").status_code == 404
    assert finished_on_attempt(team, export["job"]["id"]) == 2
    team.check_export(export)


def test_a_running_job_that_the_broker_hands_out_again_still_runs_once(team):
    run = team.train()
    team.installation.python(
        f"from jobs import broker, models; broker.send(list(models.Job.objects.filter(pk={run['job']})) * 3)"
    )
    assert finished_on_attempt(team, run["job"]) == 1


def test_jobs_outlive_a_broker_that_restarts_empty(team, servers):
    _, redis, _ = servers
    _, running = team.upload(300)
    team.at_work(running)
    redis.stop()
    _, queued_meanwhile = team.upload(10)
    redis.start()
    assert [finished_on_attempt(team, job_id) for job_id in (running, queued_meanwhile)] == [1, 1]


def test_a_run_outlives_a_crash_of_the_database(team, servers):
    postgres, _, _ = servers
    run = team.train()
    postgres.stop()
    assert requests.get(f"{team.installation.url}/health/", timeout=60).status_code == 503
    postgres.start()
    wait_until(lambda: requests.get(f"{team.installation.url}/health/", timeout=60).ok)
    assert team.api.finished(run["job"])["state"] == "done"
    assert team.api.get(f"runs/{run['id']}/")["scores"]["blind"]["all"]["clips"] == 6


def test_the_deployment_checks_find_nothing(team):
    https = Installation(team.installation.home, **{**team.installation.added, "REPLAB_HTTPS": "1"})
    done = https.run("check", "--deploy", "--fail-level", "WARNING")
    assert done.returncode == 0, done.stderr
