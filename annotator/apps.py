from typing import Any

from django.apps import AppConfig

from datasets.events import poses_ready
from jobs.kinds import Queue, register


def _suggest_ahead(dataset: Any, **_: object) -> None:
    # Imported late, since every job's process starts this app and few need the models.
    from annotator.services.suggestions import suggest_ahead

    suggest_ahead(dataset)


class AnnotatorConfig(AppConfig):
    name = "annotator"

    def ready(self) -> None:
        register("suggest", Queue.PREPARE, "annotator.services.suggestions:run_suggest")
        poses_ready.connect(_suggest_ahead)
