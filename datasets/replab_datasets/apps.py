from django.apps import AppConfig

from replab_datasets.references import register_columns, register_files
from replab_jobs.events import hourly
from replab_jobs.kinds import Queue, register

JOBS = {
    "prepare": (Queue.PREPARE, "preparing:run_prepare"),
    "flow": (Queue.PREPARE, "flow:run_flow"),
    "attach": (Queue.PREPARE, "attaching:run_attach"),
    "download": (Queue.DOWNLOAD, "downloads:run_download"),
    "fetch": (Queue.DOWNLOAD, "uploads:run_fetch"),
    "people": (Queue.INTERACTIVE, "subjects:run_people"),
    "subject": (Queue.INTERACTIVE, "subjects:run_subject"),
    "preview": (Queue.INTERACTIVE, "uploads:run_preview"),
    "demo": (Queue.LONG, "demo:run_demo"),
    "import": (Queue.LONG, "uploads:run_import"),
    "audit": (Queue.LONG, "audits:run_audit"),
    "export": (Queue.LONG, "exports:run_export"),
    "repair": (Queue.LONG, "repairing:run_repair"),
    "release": (Queue.LONG, "releases:run_release"),
    "delete-clips": (Queue.LONG, "deleting:run_delete_clips"),
    "delete-dataset": (Queue.LONG, "deleting:run_delete_dataset"),
    "erase": (Queue.LONG, "erasing:run_erase"),
    "collect": (Queue.LONG, "collecting:run_collect"),
}


def _look_after_the_store(**_: object) -> None:
    # Imported late, since models cannot be imported while the apps are loading.
    from replab_datasets import storage
    from replab_datasets.services import collecting, deleting, flow, leftovers

    flow.queue_missing_flow()
    deleting.resume_deletions()
    if stored := set(storage.stored_hashes()):
        collecting.collect_soon()
    leftovers.clear_this_machine(kept=stored)


class DatasetsConfig(AppConfig):
    name = "replab_datasets"
    label = "datasets"

    def ready(self) -> None:
        for kind, (queue, handler) in JOBS.items():
            register(
                kind, queue, f"replab_datasets.services.{handler}", mostly_writes=kind.startswith("delete-")
            )
        register_columns("datasets.Video", "sha256", "proxy", "poster", "thumbnails", "poses", "flow")
        register_columns("datasets.Clip", "video", "damaged_video", "poses", "key_poses")
        register_columns("datasets.YouTubeVideo", "video")
        register_columns("datasets.Export", "sha256")
        register_files("replab_datasets.services.releases:released_files")
        hourly.connect(_look_after_the_store)
