from django.apps import AppConfig

from replab_datasets.references import register_columns, register_files
from replab_jobs.kinds import Queue, register


class DatasetsConfig(AppConfig):
    name = "replab_datasets"
    label = "datasets"

    def ready(self) -> None:
        register("prepare", Queue.PREPARE, "replab_datasets.services.preparing:run_prepare")
        register("flow", Queue.PREPARE, "replab_datasets.services.flow:run_flow")
        register("demo", Queue.INTERACTIVE, "replab_datasets.services.demo:run_demo")
        register("download", Queue.DOWNLOAD, "replab_datasets.services.downloads:run_download")
        register("attach", Queue.PREPARE, "replab_datasets.services.attaching:run_attach")
        register("people", Queue.INTERACTIVE, "replab_datasets.services.subjects:run_people")
        register("subject", Queue.INTERACTIVE, "replab_datasets.services.subjects:run_subject")
        register("preview", Queue.INTERACTIVE, "replab_datasets.services.uploads:run_preview")
        register("import", Queue.INTERACTIVE, "replab_datasets.services.uploads:run_import")
        register("fetch", Queue.DOWNLOAD, "replab_datasets.services.uploads:run_fetch")
        register("audit", Queue.INTERACTIVE, "replab_datasets.services.audits:run_audit")
        register("export", Queue.INTERACTIVE, "replab_datasets.services.exports:run_export")
        register_columns("datasets.Video", "sha256", "proxy", "poster", "thumbnails", "poses", "flow")
        register_columns("datasets.Clip", "poses", "key_poses")
        register_columns("datasets.Export", "sha256")
        register_files("replab_datasets.services.releases:released_files")
