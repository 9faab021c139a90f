from django.apps import AppConfig

from jobs.kinds import Queue, register


class DatasetsConfig(AppConfig):
    name = "datasets"

    def ready(self) -> None:
        register("prepare", Queue.PREPARE, "datasets.services.preparing:run_prepare")
        register("demo", Queue.INTERACTIVE, "datasets.services.demo:run_demo")
        register("download", Queue.DOWNLOAD, "datasets.services.downloads:run_download")
        register("attach", Queue.PREPARE, "datasets.services.attaching:run_attach")
        register("people", Queue.INTERACTIVE, "datasets.services.subjects:run_people")
        register("subject", Queue.INTERACTIVE, "datasets.services.subjects:run_subject")
        register("preview", Queue.INTERACTIVE, "datasets.services.uploads:run_preview")
        register("import", Queue.INTERACTIVE, "datasets.services.uploads:run_import")
        register("fetch", Queue.DOWNLOAD, "datasets.services.uploads:run_fetch")
        register("audit", Queue.INTERACTIVE, "datasets.services.audits:run_audit")
        register("export", Queue.INTERACTIVE, "datasets.services.exports:run_export")
