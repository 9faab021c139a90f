"""Load the demo: a small synthetic dataset that needs no network."""

from django.contrib.auth.models import User
from django.db import transaction

from replab_core.progress import ignore_progress
from replab_datasets import storage
from replab_datasets.actions import STANDARD_ACTIONS
from replab_datasets.demo.clips import EXERCISES, DemoClip, demo_clips
from replab_datasets.models import Clip, Dataset
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.datasets import create_dataset, free_name
from replab_datasets.services.videos import set_video, store_video
from replab_jobs.kinds import RunningJob
from replab_jobs.models import Job
from replab_jobs.services import enqueue, new_job
lazy from replab_datasets.demo.film import film
lazy from replab_datasets.services.preparing import prepare


def create_demo_dataset(owner: User | None) -> Dataset:
    return create_dataset(
        free_name("demo"),
        owner,
        description="An animated figure, not real people. Its poses and labels are exact.",
        synthetic=True,
        actions=[action for action in STANDARD_ACTIONS if action.name in EXERCISES],
    )


@transaction.atomic
def start_demo(owner: User) -> tuple[Dataset, Job]:
    dataset = create_demo_dataset(owner)
    # By id, since someone can rename an action while the demo loads.
    payload = {"dataset_id": dataset.pk, "action_ids": dict(dataset.actions.values_list("name", "pk"))}
    return dataset, enqueue(new_job("demo", payload, scope=dataset.scope, title="Animate the demo"))


@transaction.atomic
def add_demo_clip(dataset: Dataset, made: DemoClip, action_id: int | None = None) -> Clip:
    """With its poses and labels, and no video yet."""
    action = dataset.actions.filter(pk=action_id) if action_id else dataset.actions.filter(name=made.action)
    facts = {
        "action": action.first(),
        "poses": storage.put_bytes(made.poses.to_bytes()),
        "frame_count": len(made.poses),
    }
    clip, is_new = dataset.clips.get_or_create(split=made.split, name=made.name, defaults=facts)
    if is_new and made.comes_labelled:
        accept_labels(clip, made.labels)
    return clip


def run_demo(job: RunningJob, dataset_id: int, action_ids: dict[str, int] | None = None) -> dict[str, int]:
    dataset = Dataset.objects.get(pk=dataset_id)
    clips = sorted(demo_clips(), key=lambda made: made.comes_labelled)
    for done, made in enumerate(clips):
        job.progress(done / len(clips), made.name)
        with storage.scratch_folder() as folder:
            film(made.poses, folder / made.name)
            video = store_video(folder / made.name, made.name)
        prepare(video, made.name, ignore_progress, made.poses)
        action_id = action_ids[made.action] if action_ids else None
        set_video(add_demo_clip(dataset, made, action_id), video)
    return {"dataset": dataset.pk}
