"""Wake the workers. A message that is lost costs only time, since the sweeper sends it again."""

import logging
from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from replab_jobs.models import Job

logger = logging.getLogger(__name__)
TASK_NAME = "jobs.run"
WINDOW = 20
"""The most messages sent at once. Each wakes one process, which then works until its queue is empty."""


def celery_app() -> Any:
    return import_string(settings.JOBS_CELERY_APP)


def send(jobs: Sequence[Job]) -> None:
    jobs = jobs[:WINDOW]
    app = celery_app()
    try:
        for job in jobs:
            app.send_task(TASK_NAME, args=[job.pk], queue=job.queue)
    except Exception as error:  # each transport has errors of its own
        logger.warning("The broker cannot be reached, so jobs wait in the database: %s", error)
        return
    Job.objects.filter(pk__in=[job.pk for job in jobs]).update(sent_at=Now())


def waiting_messages(queue: str) -> int:
    with celery_app().connection_for_write() as connection:
        return connection.default_channel.queue_declare(queue, durable=True, auto_delete=False).message_count
