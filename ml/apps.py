from typing import Any

from django.apps import AppConfig

from datasets.audit.registry import register_check
from datasets.events import release_cut
from jobs.kinds import Queue, register


def _survey_ahead(release: Any, clips: Any, **_: object) -> None:
    # Imported late, since every job's process starts this app and few need the methods.
    from ml.services.suitability import survey_ahead

    survey_ahead(release, clips)


class MlConfig(AppConfig):
    name = "ml"

    def ready(self) -> None:
        register("run", Queue.TRAIN, "ml.services.running:run_job")
        register("count", Queue.INTERACTIVE, "ml.services.counting:run_count")
        register_check("ml.audit.check_labels")
        register_check("ml.motion.audit.odd_repetitions")
        release_cut.connect(_survey_ahead)
