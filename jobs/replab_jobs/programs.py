"""The processes that make up a worker."""

import logging
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial

from celery.apps.worker import Worker as CeleryWorker
from celery.exceptions import SecurityWarning
from django.db import connection
from django.db.models.functions import Now

from replab_core.cores import core_count
from replab_jobs import sweeper
from replab_jobs.broker import celery_app
from replab_jobs.claims import process_name
from replab_jobs.devices import choose_device, cuda_name
from replab_jobs.events import hourly
from replab_jobs.kinds import CUDA_QUEUE, Queue, videos_at_once
from replab_jobs.models import Worker

logger = logging.getLogger(__name__)
SWEEP_SECONDS = 0.5
SWEEPS_PER_CHECK_IN = 10
SECONDS_TO_FIRST_HOURLY = 9


def process_counts(cores: int) -> dict[Queue, int]:
    preparing = videos_at_once(cores)
    return {Queue.INTERACTIVE: 2, Queue.LONG: 6, Queue.DOWNLOAD: 1, Queue.PREPARE: preparing, Queue.TRAIN: 1}


def worker_programs(queues: Sequence[Queue], wanted_device: str) -> dict[str, Callable[[], None]]:
    """Each queue has processes of its own, so that no backlog keeps another queue waiting."""
    device = choose_device(wanted_device)
    cores = core_count()
    served = {queue: [queue.value] for queue in queues}
    if Queue.INTERACTIVE in served:  # its slow jobs move to `long`
        served[Queue.LONG] = [Queue.LONG.value]
    if device == "cuda" and Queue.TRAIN in served:
        served[Queue.TRAIN].append(CUDA_QUEUE)
    programs: dict[str, Callable[[], None]] = {
        f"{queue}-{slot}": partial(_consume, served[queue], device)
        for queue in served
        for slot in range(process_counts(cores)[queue])
    }
    all_served = [name for names in served.values() for name in names]
    described = cuda_name() if device == "cuda" else f"CPU, {cores} cores"
    programs["sweeper"] = partial(_sweep, process_name(), all_served, described)
    return programs


def _consume(queues: list[str], device: str) -> None:
    warnings.simplefilter("ignore", SecurityWarning)  # it is about pickles as root, and we accept none
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Celery announces each process's shutdown on stdout
    app = celery_app()
    app.conf.job_queues, app.conf.job_device = queues, device
    CeleryWorker(
        app=app,
        hostname=process_name(),
        queues=queues,
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        loglevel="WARNING",
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _sweep(name: str, queues: list[str], device: str) -> None:
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())
    next_hour = time.monotonic() + SECONDS_TO_FIRST_HOURLY
    try:
        while True:
            try:
                _check_in_and_sweep(name, queues, device)
                if time.monotonic() > next_hour:
                    next_hour = time.monotonic() + 3600
                    hourly.send_robust(None)
            except Exception as error:  # the database or the broker is away; both come back
                logger.warning("Cannot look after the queues: %s", error)
                connection.close()
                time.sleep(2)
    finally:
        Worker.objects.filter(name=name).delete()


def _check_in_and_sweep(name: str, queues: list[str], device: str) -> None:
    Worker.objects.update_or_create(
        name=name, defaults={"queues": queues, "device": device, "seen_at": Now()}
    )
    sweeper.follow_gpu_workers()
    for _ in range(SWEEPS_PER_CHECK_IN):
        sweeper.send_waiting()
        time.sleep(SWEEP_SECONDS)
    # Last, so that after an outage the workers that are still alive have had time to say so.
    sweeper.recover_orphans()
