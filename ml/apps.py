from django.apps import AppConfig

from datasets.audit.registry import register_check
from jobs.kinds import Queue, register


class MlConfig(AppConfig):
    name = "ml"

    def ready(self) -> None:
        register("run", Queue.TRAIN, "ml.services.running:run_job")
        register("count", Queue.INTERACTIVE, "ml.services.counting:run_count")
        register_check("ml.audit.check_labels")
        register_check("ml.motion.audit.odd_repetitions")
