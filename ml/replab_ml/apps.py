from collections.abc import Callable
from typing import Any

from django.apps import AppConfig

from replab_datasets.audit.registry import register_check
from replab_datasets.events import deleting_release, release_cut, withdrawing_clips
from replab_datasets.references import register_columns, register_job_results
from replab_jobs.kinds import Queue, register

# The listeners import late, since every job's process starts this app and few need the methods.


def _survey_ahead(release: Any, clips: Any, **_: object) -> None:
    from replab_ml.services.release_facts import gather_facts
    from replab_ml.services.suitability import survey_ahead

    survey_ahead(release, clips)
    gather_facts(release, clips)


def _withdraw_clips(release: Any, positions: list[int], **_: object) -> Callable[[], None]:
    from replab_ml.services.removal import Withdrawal

    return Withdrawal(release, positions).save


def _forget_release(release: Any, **_: object) -> None:
    from replab_ml.services.removal import forget_release

    forget_release(release)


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
        withdrawing_clips.connect(_withdraw_clips)
        deleting_release.connect(_forget_release)
