from typing import Any

from django.apps import AppConfig

from replab_datasets.events import flow_ready, poses_ready
from replab_jobs.kinds import Queue, register


def _suggest_ahead(dataset: Any, **_: object) -> None:
    # Imported late, since every job's process starts this app and few need the models.
    from replab_annotator.services.suggestions import suggest_ahead

    suggest_ahead(dataset)


class AnnotatorConfig(AppConfig):
    name = "replab_annotator"
    label = "annotator"

    def ready(self) -> None:
        register("suggest", Queue.PREPARE, "replab_annotator.services.suggestions:run_suggest")
        register("add-sets", Queue.LONG, "replab_annotator.services.counted_sets:run_add_sets")
        poses_ready.connect(_suggest_ahead)
        flow_ready.connect(_suggest_ahead)
