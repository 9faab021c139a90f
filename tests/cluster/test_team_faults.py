import pytest
import requests

from tests.support import wait_until
from tests.support.installation import Installation

pytestmark = pytest.mark.cluster


def test_a_run_whose_worker_is_killed_goes_on_from_its_checkpoint(team):
    with team.installation.holding("Epoch"):
        run = team.train()
        team.kill_worker_of(run["job"])
    team.check_resumed(run)


def test_a_video_whose_worker_is_killed_is_prepared_by_another(team):
    with team.installation.holding("Finding poses"):
        clip, job_id = team.upload(60)
        team.kill_worker_of(job_id)
        assert team.api.send("GET", f"clips/{clip['id']}/media/proxy/").status_code == 404
    assert team.finished_on_attempt(job_id) == 2
    assert team.api.get(f"clips/{clip['id']}/")["frame_count"] == 60
    part = team.api.send("GET", f"clips/{clip['id']}/media/proxy/", headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.content) == (206, b"ftyp")
    assert "X-Amz-Signature" in part.url


def test_an_export_whose_worker_is_killed_is_served_only_once_it_is_whole(team):
    with team.installation.holding("Copying videos"):
        export = team.export()
        team.kill_worker_of(export["job"]["id"])
        assert team.api.send("GET", f"exports/{export['id']}/file/").status_code == 404
    assert team.finished_on_attempt(export["job"]["id"]) == 2
    team.check_export(export)


def test_a_running_job_that_the_broker_hands_out_again_still_runs_once(team):
    with team.installation.holding("Epoch"):
        run = team.train()
        team.installation.held()
        team.installation.python(
            f"from replab_jobs import broker, models\n"
            f"broker.send([models.Job.objects.get(pk={run['job']})] * 3)"
        )
        waiting = "from replab_jobs import broker; print(broker.waiting_messages('train'))"
        wait_until(lambda: team.installation.python(waiting) == "0", what="the other worker to take them")
    assert team.finished_on_attempt(run["job"]) == 1


def test_jobs_outlive_a_broker_that_restarts_empty(team, servers):
    _, redis, _ = servers
    with team.installation.holding("Finding poses"):
        _, running = team.upload(61)
        team.installation.held()
        redis.stop()
        _, queued_meanwhile = team.upload(10)
    redis.start()
    assert [team.finished_on_attempt(job_id) for job_id in (running, queued_meanwhile)] == [1, 1]


def test_a_run_outlives_a_crash_of_the_database(team, servers):
    postgres, _, _ = servers
    with team.installation.holding("Epoch"):
        run = team.train()
        team.installation.held()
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
