"""A dataset with one of everything, where every name and comment is hostile text."""

from contextlib import contextmanager

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from replab_datasets import storage
from replab_datasets.formats.writing.spreadsheet import csv_bytes
from replab_datasets.models import Clip, Role, Video
from replab_datasets.services import membership
from replab_datasets.services.releases import cut_release
from replab_ml.models import Run, Sweep

HTML = '"><img src=x onerror=alert(1)>'


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.fixture
def world(demo, owner, api, api_as, make_user, run_jobs):
    """The values for the routes' parameters."""
    named = {"name": f"squat{HTML}", "pose1": HTML, "pose2": HTML, "spellings": [HTML]}
    demo.actions.filter(name="squat").update(**named)
    demo.name, demo.description, demo.credit, demo.licence = f"demo{HTML}", HTML, HTML, HTML
    demo.save()
    clip = demo.clips.filter(split="test", action__name=named["name"]).first()
    file = storage.put_bytes(b"a stand-in for a video")
    sheet = {"tile_width": 8, "tile_height": 6, "columns": 1, "count": 1, "step": 1000}
    facts = {"frame_count": clip.frame_count, "width": 480, "height": 360, "rate": 24, "sheet": sheet}
    video = Video.objects.create(
        sha256=file, proxy=file, poster=file, thumbnails=file, poses=clip.poses, **facts
    )
    Clip.objects.filter(pk=clip.pk).update(name=f"=clip{HTML}.mp4", note=HTML, video=video)

    release = cut_release(demo, owner)
    run_id = api.post(f"/api/releases/{release.pk}/train/", {"method": "constant"}).json()[0]["id"]
    export = api.post(f"/api/releases/{release.pk}/exports/", {"format": "replab"}).json()
    rules = {"open": True, "description": HTML, "held_back_percent": 30, "anyone_may_join": True}
    assert api.put(f"/api/releases/{release.pk}/challenge/", rules).status_code == 200
    api.post(f"/api/releases/{release.pk}/challenge/data/", {"videos": True})
    assert run_jobs() == []
    sweep = Sweep.objects.create(release=release, method="constant", title=HTML)
    Run.objects.filter(pk=run_id).update(variant=HTML, log=HTML, sweep=sweep)
    member = make_user(f"member{HTML}", demo)
    table = SimpleUploadedFile(
        "counts.csv", csv_bytes([("name", "count"), (f"=clip{HTML}.mp4", 2), (HTML, 3)])
    )
    entry = {"method": f"entry{HTML}", "description": HTML, "file": table, "preview": True}
    entry_id = api.post(f"/api/releases/{release.pk}/predictions/", entry, format="multipart").json()["id"]
    Run.objects.filter(pk=entry_id).update(ranked=True)
    work = f"/api/clips/{clip.pk}"
    for response in (
        api.post(f"{work}/reopen/"),
        api_as(member).put(f"{work}/annotation/", {"version": 0, "marks": [{"kind": "pose1", "frame": 3}]}),
        api_as(member).post(f"{work}/annotation/submit/", {"version": 1}),
        api.post(f"{work}/review/comments/", {"labeller": member.username, "frame": 3, "text": HTML}),
    ):
        assert response.status_code == 200, response.json()
    job = Run.objects.get(pk=run_id).job
    job.title = HTML
    job.save()
    membership.invite(demo, Role.VIEWER)
    return {
        "dataset_id": demo.pk,
        "action_id": clip.action_id,
        "clip_id": clip.pk,
        "kind": "proxy",
        "import_id": demo.uploads.create(job=job).pk,
        "release_id": release.pk,
        "export_id": export["id"],
        "member_id": member.memberships.get().pk,
        "invitation_id": demo.invitations.get().pk,
        "job_id": job.pk,
        "change": "cancel",
        "run_id": run_id,
        "entry_id": entry_id,
        "user_id": member.pk,
        "position": release.clip_ids.index(clip.pk),
        "sweep_id": sweep.pk,
        "suffix": "csv",
    }


def parameters_for(route, world):
    """`other_id` is a second thing of the kind that the route starts with."""
    kind = next((name for name in ("clip_id", "release_id", "run_id") if name in route), "dataset_id")
    return world | {"other_id": world[kind]}
