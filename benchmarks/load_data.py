"""The parts of the benchmark `load` that run inside its installation."""

import json
from collections import defaultdict
from pathlib import Path

from django.db import connection

from benchmarks.busy_dataset import SHEET, fill
from replab_datasets import storage
from replab_datasets.labels import Labels
from replab_datasets.models import Clip, Role, Video
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.datasets import create_dataset
from replab_datasets.services.releases import cut_release
from replab_jobs.models import Job
from tests.support.workbench_data import SQUATS, looped_poses, person

EXPORTED_CLIPS = 12


def seed(video, frames, clips_deleted, labellers):
    people = {name: person(name) for name in ("owner", "ada", "ben")}
    owner = people["owner"][0]
    owner.is_superuser = True
    owner.save()
    lab = create_dataset("lab", owner)
    team = [person(f"person{number}") for number in range(labellers)]
    for user, _ in team:
        lab.members.create(user=user, role=Role.LABELLER)
    Clip.objects.bulk_create(Clip(dataset=lab, name=f"{n}", frame_count=10**6) for n in range(labellers))
    # In a dataset of their own, so that no labeller is given one.
    posed = create_dataset("posed", owner)
    poses = {"poses": storage.put_bytes(SQUATS.poses.to_bytes()), "frame_count": len(SQUATS.poses)}
    unsuggested = Clip.objects.bulk_create(Clip(dataset=posed, name=f"{n}", **poses) for n in range(100))
    seeded = {
        "tokens": {name: keys["token"] for name, (_, keys) in people.items()},
        "cookies": [keys["cookie"] for _, keys in team],
        "lab": lab.pk,
        "unsuggested": [clip.pk for clip in unsuggested],
        "release": _long_videos(Path(video), frames, owner).pk,
        "large": fill(clips_deleted, owner).pk,
    }
    Job.objects.filter(state="queued").delete()
    connection.cursor().execute("ANALYZE")
    print(json.dumps(seeded))


def _long_videos(path, frames, owner):
    """A release whose clips are each the whole video, with a key frame every few seconds."""
    dataset, sha256 = create_dataset("long", owner), storage.put_file(path)
    poses = storage.put_bytes(looped_poses(frames).to_bytes())
    files = dict.fromkeys(("sha256", "proxy", "poster", "thumbnails"), sha256)
    facts = {"frame_count": frames, "width": 480, "height": 270, "rate": 30, "sheet": SHEET}
    video = Video.objects.create(poses=poses, **files, **facts)
    labels = Labels(pose1=tuple(range(0, frames, 600)), pose2=tuple(range(300, frames, 600)), stated_count=9)
    for number in range(EXPORTED_CLIPS):
        media = {"video": video, "poses": poses, "frame_count": frames}
        clip = dataset.clips.create(name=f"{number}.mp4", action=dataset.actions.first(), **media)
        accept_labels(clip, labels)
    return cut_release(dataset, owner)


def print_start_delays(after_id):
    """Seconds from being queued to being started, for each quick job since that one."""
    delays = defaultdict(list)
    for job in Job.objects.filter(pk__gt=after_id, queue="interactive", started_at__isnull=False):
        delays[job.kind].append((job.started_at - job.created_at).total_seconds())
    print(json.dumps(delays))
