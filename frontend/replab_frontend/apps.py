from django.apps import AppConfig

from replab_jobs.kinds import Queue, register


class FrontendConfig(AppConfig):
    name = "replab_frontend"

    def ready(self) -> None:
        register("disk-use", Queue.LONG, "replab_datasets.services.usage:run_disk_use")
