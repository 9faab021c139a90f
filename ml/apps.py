from django.apps import AppConfig

from jobs.kinds import Queue, register


class MlConfig(AppConfig):
    name = "ml"

    def ready(self) -> None:
        register("run", Queue.TRAIN, "ml.services.running:run_job")
        register("count", Queue.INTERACTIVE, "ml.services.counting:run_count")
