"""Counting one uploaded video. The job's row is the whole record, and only its owner sees it."""

from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from replab_accounts.services import require_own_work
from replab_core.errors import UserError
from replab_core.progress import within
from replab_datasets import storage
from replab_datasets.access import personal_scope, visible_datasets
from replab_datasets.services.collecting import collect_soon
from replab_jobs.kinds import FinalError, Queue, RunningJob
from replab_jobs.models import Job
from replab_jobs.services import cancel, enqueue, new_job
from replab_ml.counting.counter import counter_from_bytes, load_counter
from replab_ml.counting.files import check_options, count_file
from replab_ml.counting.report import to_json
from replab_ml.methods.registry import get_method, method_names
from replab_ml.models import Run, RunKind
lazy from replab_ml.counting.render import render
lazy from replab_vision.video.errors import BadVideo
lazy from replab_vision.video.numbered import as_one_file
lazy from replab_vision.video.probe import probe

KIND = "count"
_QUICK_SECONDS = 20  # of video; a longer one must not hold up what people wait for


def counts_of(user: User) -> QuerySet[Job]:
    return Job.objects.filter(kind=KIND, scope=personal_scope(user)).order_by("-pk")


def counting_runs(user: User) -> QuerySet[Run]:
    """The runs whose models can count a video for this user."""
    methods = [name for name in method_names() if not get_method(name).needs_video]
    runs = Run.objects.filter(release__dataset__in=visible_datasets(user), kind=RunKind.TRAINED)
    return runs.filter(method__in=methods).exclude(model="")


def start_count(user: User, video: Path, name: str, action: str = "", run_id: int | None = None) -> Job:
    require_own_work(user)
    model = ""
    if run_id is None:
        check_options(load_counter(), action)  # another method's model may need torch, so the job checks it
    elif run := counting_runs(user).filter(pk=run_id).only("model").first():
        model = run.model
    else:
        raise UserError(f"Run {run_id} is not one of your runs with a model that can count a video.")
    seconds = probe(video, name, damaged_ok=True).seconds
    with as_one_file(video, name) as file:
        payload = {"video": storage.put_file(file), "name": name, "action": action, "model": model}
    queue = Queue.INTERACTIVE if 0 < seconds <= _QUICK_SECONDS else Queue.LONG
    return enqueue(new_job(KIND, payload, scope=personal_scope(user), title=f"Count {name}", queue=queue))


def delete_count(job: Job) -> None:
    """Its files go too, unless something else uses them. Clips that were made from it stay."""
    with transaction.atomic():
        cancel(Job.objects.filter(pk=job.pk))
        job.delete()
    collect_soon()


def run_count(job: RunningJob, video: str, name: str, action: str, model: str) -> dict[str, Any]:
    counter = counter_from_bytes(storage.read_bytes(model), "The model") if model else load_counter()
    path = storage.local_path(video)
    try:
        count = count_file(path, counter, within(job.progress, 0, 0.5), shown_as=name, action=action)
    except BadVideo as error:
        raise FinalError(str(error)) from error
    with storage.scratch_folder() as folder:
        render(path, count, folder / "drawn.mp4", within(job.progress, 0.5, 1), name)
        drawn = storage.put_file(folder / "drawn.mp4")
    body = count.footage.body
    return {
        "file": name,
        **to_json(count),
        "model": counter.name,
        "frames": len(count.footage),
        "frames_with_pose": int(body.found.sum()) if body else 0,
        "video": drawn,
        "source": video,  # named here so that the store keeps it, for adding the sets to a dataset
    }
