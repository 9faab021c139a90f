import threading

import pytest

from replab_jobs import services
from replab_jobs.foreground import work_through
from replab_jobs.kinds import KINDS, JobKind, Queue
from replab_jobs.models import Job

pytestmark = pytest.mark.django_db(transaction=True)
three_at_work = threading.Barrier(3, timeout=60)


def meet(job):
    three_at_work.wait()


def work_until_ctrl_c(job):
    three_at_work.wait()
    if threading.current_thread() is threading.main_thread():
        raise KeyboardInterrupt
    while True:
        job.progress(0.5, "Working")


@pytest.fixture
def queue(monkeypatch):
    def jobs(handler, number):
        monkeypatch.setitem(KINDS, "test", JobKind(Queue.PREPARE, f"{__name__}:{handler.__name__}"))
        for _ in range(number):
            services.enqueue(services.new_job("test", {}, scope="tests", title="A test"))
        return Job.objects.all()

    return jobs


def test_a_command_does_several_jobs_at_once_and_each_only_once(queue):
    jobs = queue(meet, 6)
    assert work_through(jobs, at_once=3) == []
    assert list(jobs.values_list("state", "claim")) == [("done", 1)] * 6


def test_ctrl_c_hands_back_every_job_that_was_at_work(queue):
    jobs = queue(work_until_ctrl_c, 4)
    with pytest.raises(KeyboardInterrupt):
        work_through(jobs, at_once=3)
    assert sorted(jobs.values_list("state", "claim")) == [("queued", 0), *[("queued", 1)] * 3]
