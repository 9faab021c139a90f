from datetime import timedelta

import pytest
from django.utils import timezone

from replab_core.errors import Conflict, UserError
from replab_jobs import broker, services, sweeper, tasks
from replab_jobs.claims import MAX_CRASHES, Claim, recover
from replab_jobs.execution import execute
from replab_jobs.foreground import run_here, save_claimed
from replab_jobs.kinds import KINDS, FinalError, JobKind, Later, Queue
from replab_jobs.models import Job

pytestmark = pytest.mark.django_db
ENDINGS = {
    "mistake": UserError("a.mp4 is not a video."),
    "final": FinalError("a.mp4 was not kept."),
    "bug": ZeroDivisionError("oops"),
    "later": Later(60, "Paused"),
    "interrupt": KeyboardInterrupt(),
}


def handler(job, ending=None):
    job.progress(0.5, "Half way")
    if ending:
        raise ENDINGS[ending]
    return {"answer": 42}


@pytest.fixture(autouse=True)
def kind(monkeypatch):
    monkeypatch.setitem(KINDS, "test", JobKind(Queue.PREPARE, f"{__name__}:handler"))


def new(key="", **payload):
    return services.new_job("test", payload, scope="tests", title="A test", key=key)


def after_running(**payload):
    job = services.enqueue(new(**payload))
    execute(Claim.take(job.pk, "worker"), "cpu")
    return Job.objects.get(pk=job.pk)


def lose_its_worker(job):
    claim = Claim.take(job.pk, "worker")
    Job.objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    sweeper.recover_orphans()
    job.refresh_from_db()
    return claim


def test_a_job_that_ends_well_keeps_its_result():
    job = after_running()
    assert (job.state, job.result, job.progress) == ("done", {"answer": 42}, 1)


@pytest.mark.parametrize(
    ("ending", "error"), [("mistake", "a.mp4 is not a video."), ("bug", "ZeroDivisionError: oops")]
)
def test_a_job_that_fails_says_why(ending, error):
    job = after_running(ending=ending)
    assert (job.state, job.error) == ("failed", error)


def test_a_job_put_off_until_later_cannot_be_claimed_before_then():
    job = after_running(ending="later")
    assert (job.state, job.step, job.crashes) == ("queued", "Paused", 0)
    assert Claim.take(job.pk, "worker") is None


def test_a_message_that_arrives_twice_is_claimed_once():
    job = services.enqueue(new())
    assert Claim.take(job.pk, "first") is not None
    assert Claim.take(job.pk, "second") is None


def test_work_with_the_same_key_is_queued_once_while_it_is_active():
    first = services.enqueue(new(key="k"))
    assert services.enqueue(new(key="k")) == first
    services.enqueue(new(key="other"))
    assert Job.objects.count() == 2
    services.cancel(Job.objects.all())
    assert services.enqueue(new(key="k")) != first


def test_cancelling_stops_the_heartbeat_and_no_late_result_undoes_it():
    claim = Claim.take(services.enqueue(new()).pk, "worker")
    assert claim.heartbeat()
    services.cancel(Job.objects.all())
    assert not claim.heartbeat()
    claim.succeed("late")
    assert Job.objects.get().state == "cancelled"


def test_a_job_with_a_fresh_heartbeat_is_left_to_its_worker():
    Claim.take(services.enqueue(new()).pk, "worker")
    sweeper.recover_orphans()
    assert Job.objects.get().state == "running"


def test_a_silent_worker_loses_its_job_and_can_no_longer_write_to_it():
    job = services.enqueue(new())
    silent = lose_its_worker(job)
    successor = Claim.take(job.pk, "another")
    silent.fail("I am back")
    assert not silent.heartbeat()
    successor.succeed("mine")
    assert Job.objects.get().result == "mine"


def test_a_job_that_keeps_crashing_fails_and_can_then_be_retried():
    job = services.enqueue(new())
    with pytest.raises(Conflict):
        services.retry(job)
    for _ in range(MAX_CRASHES):
        lose_its_worker(job)
    assert (job.state, job.error) == ("failed", "Gave up after 3 tries. Its worker stopped answering.")
    services.retry(job)
    assert Claim.take(job.pk, "worker") is not None


def test_a_failed_attempt_clears_up_without_taking_the_files_of_its_retry(monkeypatch):
    job, folders = services.enqueue(new()), []

    def watch(claim, process, scratch):
        folders.append(scratch)
        if claim.number == 1:
            claim.fail("The disk is full.")
            services.retry(job)
            tasks.attempt(Claim.take(job.pk, "worker"), process=None)
            folders[1].mkdir()  # as if the retry were still at work

    monkeypatch.setattr(tasks, "_watch", watch)
    tasks.attempt(Claim.take(job.pk, "worker"), process=None)
    assert [folder.exists() for folder in folders] == [False, True]
    folders[1].rmdir()


def test_any_job_clears_what_a_killed_worker_left_and_nothing_in_use(monkeypatch, settings, tmp_path):
    settings.REPLAB_SCRATCH = tmp_path
    done, running = after_running(), services.enqueue(new())
    recover(Claim.take(running.pk, "worker").row, "Its worker stopped answering.")
    assert Claim.take(running.pk, "worker").number == 2
    for name in (f"job-{done.pk}-1", f"job-{running.pk}-1", f"job-{running.pk}-2", "upload"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tasks, "_watch", lambda claim, process, scratch: None)
    tasks.attempt(Claim.take(services.enqueue(new()).pk, "worker"), process=None)
    assert {path.name for path in tmp_path.iterdir()} == {f"job-{running.pk}-2", "upload"}


def test_the_sweeper_fills_an_empty_queue_and_no_further():
    with broker.celery_app().connection_for_write() as connection:
        connection.default_channel.queue_purge(Queue.PREPARE)
    Job.objects.bulk_create(new() for _ in range(broker.WINDOW + 5))
    sweeper.send_waiting()
    sweeper.send_waiting()
    assert broker.waiting_messages(Queue.PREPARE) == broker.WINDOW


def test_a_command_raises_its_jobs_error_and_ctrl_c_cancels_the_job():
    with pytest.raises(UserError, match="not a video"):
        run_here(save_claimed(new(ending="mistake")))
    with pytest.raises(KeyboardInterrupt):
        run_here(save_claimed(new(ending="interrupt")))
    assert list(Job.objects.order_by("pk").values_list("state", flat=True)) == ["failed", "cancelled"]


def test_cancelling_stops_a_job_that_a_command_runs(monkeypatch):
    monkeypatch.setitem(KINDS, "test", JobKind(Queue.TRAIN, f"{__name__}:cancelled_on_the_way"))
    with pytest.raises(UserError, match="was cancelled"):
        run_here(save_claimed(new()))


def cancelled_on_the_way(job):
    services.cancel(Job.objects.all())
    job.progress(0.5, "Half way")
    pytest.fail("It went on.")


def test_a_failure_that_no_retry_can_mend_is_not_retried():
    job = after_running(ending="final")
    assert (job.state, job.can_retry, after_running(ending="mistake").can_retry) == ("failed", False, True)
    with pytest.raises(Conflict, match="cannot help"):
        services.retry(job)


def test_success_dismisses_the_earlier_failures_of_the_same_work_alone():
    same, other = after_running(key="a", ending="mistake"), after_running(key="b", ending="mistake")
    bad_copy = after_running(key="c", ending="final")
    after_running(key="a")
    assert set(Job.objects.filter(dismissed=True)) == {same, bad_copy}
    assert not Job.objects.get(pk=other.pk).dismissed
