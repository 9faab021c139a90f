"""The Celery app: an embedded queue in a folder, or the broker that REPLAB_BROKER_URL names."""

from typing import Any

from celery import Celery
from django.conf import settings


def _transport_options() -> dict[str, Any]:
    if not settings.JOBS_BROKER_URL.startswith("filesystem:"):
        return {"socket_connect_timeout": 2, "max_retries": 0}
    folder = settings.REPLAB_HOME / "queue"
    messages = folder / "messages"
    messages.mkdir(parents=True, exist_ok=True)
    return {
        "data_folder_in": str(messages),
        "data_folder_out": str(messages),
        "control_folder": str(folder / "control"),
        "polling_interval": 0.1,
    }


app = Celery("replab", broker=settings.JOBS_BROKER_URL, include=["replab_jobs.tasks"], fixups=[])
app.conf.update(
    broker_transport_options=_transport_options(),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    task_publish_retry=False,  # the sweeper sends again what did not get through
    task_acks_late=True,  # so that a busy worker holds no second job that an idle one could take
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
