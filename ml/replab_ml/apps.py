from typing import Any

from django.apps import AppConfig

from replab_datasets.audit.registry import register_check
from replab_datasets.events import release_cut
from replab_datasets.references import register_columns, register_job_results
from replab_jobs.kinds import Queue, register


def _survey_ahead(release: Any, clips: Any, **_: object) -> None:
    # Imported late, since every job's process starts this app and few need the methods.
    from replab_ml.services.suitability import survey_ahead

    survey_ahead(release, clips)


class MlConfig(AppConfig):
    name = "replab_ml"
    label = "ml"

    def ready(self) -> None:
        register("run", Queue.TRAIN, "replab_ml.services.running:run_job")
        register("count", Queue.LONG, "replab_ml.services.counting:run_count")
        register_columns("ml.Run", "checkpoint", "model", "results", "pictures")
        register_job_results("count")
        register_check("replab_ml.audit.check_labels")
        register_check("replab_ml.motion.audit.odd_repetitions")
        release_cut.connect(_survey_ahead)
