from datetime import timedelta

import pytest
from django.utils import timezone

from replab_core.errors import UserError
from replab_jobs import services, sweeper
from replab_jobs.claims import Claim
from replab_jobs.execution import execute
from replab_jobs.kinds import CUDA_QUEUE, KINDS, JobKind, Queue
from replab_jobs.models import UPKEEP, Job, Worker
from replab_jobs.programs import process_counts, worker_programs
from replab_jobs.requesters import Requester, asked_by
from replab_jobs.turns import give_way_if_slow, take_next

pytestmark = pytest.mark.django_db


def queue_three(job):
    for _ in range(3):
        services.enqueue(services.new_job("prepare", {}, scope="tests", title="Queued by a job"))


@pytest.fixture
def people(make_user):
    return make_user("ada"), make_user("bob")


def ask(person, title="A test", kind="prepare", queue=None, **payload):
    with asked_by(lambda: Requester(person.pk, is_limited=True)):
        return services.enqueue(services.new_job(kind, payload, scope="tests", title=title, queue=queue))


def title_of(claim):
    return claim and Job.objects.get(pk=claim.job_id).title


def test_people_take_turns_however_long_the_first_ones_backlog_is(people):
    ada, bob = people
    for person, title in [(ada, "a1"), (ada, "a2"), (ada, "a3"), (ada, "a4"), (bob, "b1"), (bob, "b2")]:
        ask(person, title)
    order = []
    while claim := take_next([Queue.PREPARE], "worker"):
        order.append(title_of(claim))
        claim.row.update(started_at=timezone.now())  # PostgreSQL's clock stands still in a transaction
        claim.succeed(None)
    assert order == ["a1", "b1", "a2", "b2", "a3", "a4"]


def test_one_persons_long_jobs_of_a_kind_leave_room_for_others(people):
    ada, bob = people
    for title in ("count 1", "count 2", "count 3"):
        ask(ada, title, "count", Queue.LONG)

    def taken_by(worker):
        return title_of(take_next([Queue.LONG], worker))

    assert [taken_by("here") for _ in range(3)] == ["count 1", "count 2", None]
    ask(ada, "her export", "export", Queue.LONG)
    ask(bob, "his count", "count", Queue.LONG)
    assert [taken_by("here") for _ in range(3)] == ["his count", "her export", None]
    assert taken_by("another machine") == "count 3"


def test_a_slow_interactive_job_moves_to_long_only_once_another_waits(people):
    slow = ask(people[0], queue=Queue.INTERACTIVE)
    claim = Claim.take(slow.pk, "worker")
    earlier = timezone.now() - timedelta(minutes=1)
    claim.row.update(started_at=earlier)
    give_way_if_slow(claim)
    assert claim.heartbeat()
    ask(people[1], queue=Queue.INTERACTIVE)
    Job.objects.update(created_at=earlier)
    give_way_if_slow(claim)
    slow.refresh_from_db()
    assert (slow.state, slow.queue, slow.crashes, claim.heartbeat()) == ("queued", "long", 0, False)


def test_an_account_has_a_limit_on_waiting_jobs_in_each_queue(people, settings):
    ada, bob = people
    settings.JOBS_MAX_WAITING = 2
    cancelled = ask(ada, queue=Queue.LONG)
    services.cancel(Job.objects.all())
    for _ in range(2):
        ask(ada, queue=Queue.LONG)
    with pytest.raises(UserError, match="You have 2 jobs waiting"):
        ask(ada, queue=Queue.LONG)
    with pytest.raises(UserError), asked_by(lambda: Requester(ada.pk, is_limited=True)):
        services.retry(cancelled)
    assert ask(bob, queue=Queue.LONG).requested_by == bob
    assert ask(ada, queue=Queue.INTERACTIVE).requested_by == ada


def test_what_a_job_queues_is_its_requesters_and_has_no_limit(people, settings, monkeypatch):
    monkeypatch.setitem(KINDS, "test", JobKind(Queue.LONG, f"{__name__}:queue_three"))
    job = ask(people[0], kind="test")
    settings.JOBS_MAX_WAITING = 0
    execute(Claim.take(job.pk, "worker"), "cpu")
    assert people[0].jobs.filter(title="Queued by a job").count() == 3


def test_a_job_records_the_account_of_the_page_or_the_token(site, owner, api_as, people):
    site.post("/demo/")
    api_as(people[1]).post("/api/demo/")
    assert [job.requested_by for job in Job.objects.order_by("pk")] == [owner, people[1]]


def test_a_run_on_any_device_waits_for_a_gpu_worker_while_one_is_alive(people):
    def queues():
        sweeper.follow_gpu_workers()
        return list(Job.objects.order_by("pk").values_list("queue", flat=True))

    ask(people[0], kind="run", device="auto")
    ask(people[0], kind="run", device="cpu")
    assert queues() == ["train", "train"]
    Worker.objects.create(name="gpu", queues=["train", CUDA_QUEUE], seen_at=timezone.now())
    assert ask(people[0], kind="run", device="auto").queue == CUDA_QUEUE
    assert queues() == [CUDA_QUEUE, "train", CUDA_QUEUE]
    Worker.objects.update(seen_at=timezone.now() - timedelta(minutes=5))
    assert queues() == ["train", "train", "train"]


def test_a_worker_of_the_interactive_queue_also_takes_long_jobs():
    assert {"interactive-0", "long-0"} <= set(worker_programs([Queue.INTERACTIVE], "cpu"))
    assert "long-0" not in worker_programs([Queue.TRAIN], "cpu")


def test_the_largest_machine_stays_within_postgresqls_hundred_connections():
    web, sweepers, gpu_worker = 4 * 8, 2, 2
    assert web + sweepers + gpu_worker + 2 * sum(process_counts(cores=256).values()) < 97


def test_upkeep_is_nobodys_and_has_no_limit(people, settings):
    settings.JOBS_MAX_WAITING = 0
    with asked_by(lambda: Requester(people[0].pk, is_limited=True)):
        job = services.enqueue(services.new_job("collect", {}, scope=UPKEEP, title="Collect files"))
    assert job.requested_by is None
