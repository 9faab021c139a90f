"""Audit a dataset, and keep the findings for its pages."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils.module_loading import import_string

from replab_core.errors import UserError
from replab_core.progress import Progress, ignore_progress, within
from replab_datasets import storage
from replab_datasets.audit.codes import CODES, Found
from replab_datasets.audit.registry import MODEL_CHECKS
from replab_datasets.audit.report import find_defects, in_order, overview
from replab_datasets.formats.writing.spreadsheet import csv_for_people
from replab_datasets.models import Dataset
from replab_datasets.models.audits import Audit, Finding
from replab_datasets.services.bulk import insert_rows
from replab_datasets.services.clips import lock_dataset
from replab_datasets.services.importing import known_actions
from replab_datasets.services.live_clips import SET_ASIDE, LiveClip, facts_of, live_clips
from replab_jobs.kinds import RunningJob
from replab_jobs.models import Job
from replab_jobs.services import enqueue, new_job

FIELDS = ("code", "split", "clip", "clip_id", "message")


@dataclass(frozen=True)
class AuditResult:
    findings: list[dict[str, object]]  # each has `FIELDS`
    overview: list[str]


def audit_dataset(
    dataset: Dataset, with_model: bool = True, progress: Progress = ignore_progress
) -> AuditResult:
    """Leaves out skipped and rejected clips. With the model, only a job or a command may call it."""
    clips = [live for live in live_clips(dataset) if live.state not in SET_ASIDE]
    audited = facts_of(dataset, clips, within(progress, 0, 0.2))
    found = find_defects(audited, known_actions(dataset), dataset.split_by)
    sentences = list(overview(audited, dataset.split_by)) if clips else []
    if with_model:
        records = [live.clip.record(storage.local_path) for live in clips]
        of_all_checks = within(progress, 0.2, 1)
        for place, check in enumerate(MODEL_CHECKS):
            share = within(of_all_checks, place / len(MODEL_CHECKS), (place + 1) / len(MODEL_CHECKS))
            try:
                found = in_order([*found, *import_string(check)(records, share)])
            except UserError as error:
                sentences.append(f"A check by the model was not run: {error}")
    _keep(dataset, ((clips[each.position].id, each) for each in found), sentences)
    return AuditResult([_described(each, clips[each.position]) for each in found], sentences)


def _described(found: Found, live: LiveClip) -> dict[str, object]:
    return {
        "code": found.code,
        "split": live.clip.split.value,
        "clip": live.clip.name,
        "clip_id": live.id,
        "message": found.message,
    }


@transaction.atomic
def _keep(dataset: Dataset, findings: Iterable[tuple[int, Found]], sentences: list[str]) -> None:
    lock_dataset(dataset)
    Finding.objects.filter(clip__dataset=dataset).delete()
    still_there = set(dataset.clips.values_list("pk", flat=True))
    rows = ((clip_id, found.code, found.message) for clip_id, found in findings if clip_id in still_there)
    insert_rows(Finding, ("clip", "code", "message"), rows)
    Audit.objects.update_or_create(dataset=dataset, defaults={"overview": sentences})


def start_audit(dataset: Dataset) -> Job:
    payload = {"dataset_id": dataset.pk}
    return enqueue(
        new_job("audit", payload, scope=dataset.scope, title=f"Audit {dataset}", key=f"audit:{dataset.pk}")
    )


def run_audit(job: RunningJob, dataset_id: int) -> dict[str, int]:
    result = audit_dataset(Dataset.objects.get(pk=dataset_id), progress=job.progress)
    return {"findings": len(result.findings)}


def latest_audit(dataset: Dataset) -> dict[str, Any]:
    audit = Audit.objects.filter(dataset=dataset).first() or Audit()
    counts = dict(kept_findings(dataset).order_by().values_list("code").annotate(Count("pk")))
    by_code = {code: counts[code] for code in CODES if code in counts}
    return {"finished_at": audit.finished_at, "overview": audit.overview, "counts": by_code}


def latest_audit_job(dataset: Dataset) -> Job | None:
    return Job.objects.filter(kind="audit", scope=dataset.scope).order_by("pk").last()


def kept_findings(dataset: Dataset, code: str = "") -> QuerySet[Finding]:
    findings = Finding.objects.filter(clip__dataset=dataset).order_by("pk")
    return findings.filter(code=code) if code else findings


def findings_table(dataset: Dataset) -> bytes:
    def rows() -> Iterator[tuple[object, ...]]:
        yield FIELDS
        yield from kept_findings(dataset).values_list("code", "clip__split", "clip__name", "clip", "message")

    return csv_for_people(rows())
