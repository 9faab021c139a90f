"""Counting one uploaded video. The job's row is the whole record, and only its owner sees it."""

from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from replab_core.errors import UserError
from replab_core.progress import within
from replab_datasets import storage
from replab_datasets.access import personal_scope, visible_datasets
from replab_jobs.kinds import RunningJob
from replab_jobs.models import Job
from replab_jobs.services import enqueue, new_job
from replab_ml.counting.counter import Counter, counter_from_bytes, load_counter
from replab_ml.counting.files import check_action, to_json
from replab_ml.methods.registry import get_method, method_names
from replab_ml.models import Run, RunKind

KIND = "count"


def counts_of(user: User) -> QuerySet[Job]:
    return Job.objects.filter(kind=KIND, scope=personal_scope(user)).order_by("-pk")


def counting_runs(user: User) -> QuerySet[Run]:
    """The runs whose models can count a video for this user."""
    methods = [name for name in method_names() if not get_method(name).needs_video]
    runs = Run.objects.filter(release__dataset__in=visible_datasets(user), kind=RunKind.TRAINED)
    return runs.filter(method__in=methods).exclude(model="")


def start_count(user: User, video: Path, name: str, action: str = "", run_id: int | None = None) -> Job:
    from replab_vision.video.probe import probe  # PyAV is slow to import, and most requests never need it

    model = ""
    if run_id is None:
        check_action(load_counter(), action)  # another method's model may need torch, so the job checks it
    elif not (model := counting_runs(user).filter(pk=run_id).values_list("model", flat=True).first() or ""):
        raise UserError(f"Run {run_id} is not one of your runs with a trained pose model.")
    probe(video, name)
    payload = {"video": storage.put_file(video), "name": name, "action": action, "model": model}
    return enqueue(new_job(KIND, payload, scope=personal_scope(user), title=f"Count {name}"))


def run_count(job: RunningJob, video: str, name: str, action: str, model: str) -> dict[str, Any]:
    from replab_ml.counting.render import render
    from replab_vision.pose.extract import extract_poses

    counter: Counter = counter_from_bytes(storage.read_bytes(model), "The model") if model else load_counter()
    check_action(counter, action)
    path = storage.local_path(video)
    poses = extract_poses(path, within(job.progress, 0, 0.6), shown_as=name)
    prediction = counter.predict(poses, action)
    with storage.scratch_folder() as folder:
        render(path, poses, prediction, folder / "drawn.mp4", within(job.progress, 0.6, 1), name)
        drawn = storage.put_file(folder / "drawn.mp4")
    result = to_json(prediction)
    assert poses.timestamps is not None
    for each in result["repetitions"]:
        each |= {f"{end}_seconds": round(float(poses.timestamps[each[end]]), 3) for end in ("start", "end")}
    facts = {"model": counter.name, "frames": len(poses), "frames_with_pose": int(poses.found.sum())}
    return {"file": name, **result, **facts, "video": drawn}
