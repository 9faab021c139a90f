"""The Celery app: an embedded queue in a folder, or the broker that REPLAB_BROKER_URL names."""

from typing import Any

from celery import Celery
from django.conf import settings


def _broker() -> dict[str, Any]:
    if settings.JOBS_BROKER_URL.startswith("filesystem:"):
        return {
            "broker_url": "localhost",
            "broker_transport": "replab_jobs.folder_transport:FolderTransport",
            "broker_transport_options": {"folder": str(settings.REPLAB_HOME / "queue")},
        }
    return {
        "broker_url": settings.JOBS_BROKER_URL,
        "broker_transport_options": {"socket_connect_timeout": 2, "max_retries": 0},
    }


app = Celery("replab", include=["replab_jobs.tasks"], fixups=[])
app.conf.update(
    **_broker(),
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
