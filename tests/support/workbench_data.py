"""Clips for the workbench's browser tests and benchmarks. Django must be started on an installation first."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client

from replab_accounts.services import create_api_token
from replab_annotator.models import Policy, Suggestion
from replab_annotator.services.suggestions import eligible_clips
from replab_core.progress import ignore_progress
from replab_datasets import storage
from replab_datasets.demo.clips import demo_clips
from replab_datasets.labels import Labels
from replab_datasets.models import Role, Video
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.datasets import create_dataset
from replab_datasets.services.preparing import prepare
from replab_datasets.services.videos import store_video
from tests.support import PASSWORD
from tests.support.videos import Form, frame_ticks, write_bar_coded, write_pictures

SQUATS = next(demo_clips())
SUGGESTED = [[10, 40, 10, 25, 0.9], [40, 70, 40, 55, 0.2], [70, 100, 70, 85, 0.9]]
IMPORTED = Labels(pose1=(50, 12), pose2=(30,), cycles=((10, 41), (40, 70), (70, 70)), stated_count=4)


def person(name):
    """An account, and what signs it in to the pages and the API without the cost of a password."""
    user, client = User.objects.create_user(name), Client()
    if name == "forgetful":
        user.set_password(PASSWORD)
        user.save()
    client.force_login(user)
    cookie = client.cookies[settings.SESSION_COOKIE_NAME].value
    return user, {"cookie": cookie, "token": create_api_token(user, "tests")[1]}


def looped_poses(count):
    landmarks = SQUATS.poses.landmarks[np.arange(count) % len(SQUATS.poses)]
    return replace(SQUATS.poses, landmarks=landmarks, visibility=None, timestamps=np.arange(count) / 30)


def prepared_video(path, count):
    """Under poses of squats, so that no pose model is needed."""
    video = store_video(Path(path), Path(path).name)
    prepare(video, Path(path).name, ignore_progress, looped_poses(count))
    return video


def two_pistons(path):
    """A video with nobody in it. On the left something moves every 20 frames, and on the right every 32."""
    dice, count, form = np.random.default_rng(0), 193, Form(size=(192, 144))

    def texture(rows, columns):
        return dice.integers(0, 256, (rows, columns, 1), np.uint8).repeat(6, 0).repeat(6, 1).repeat(3, 2)

    wall, large, small = texture(24, 32) // 2, texture(9, 10), texture(5, 6)

    def picture(frame):
        drawn = wall.copy()
        for piston, left, period in ((large, 12, 20), (small, 135, 32)):
            top = round(40 - 20 * np.cos(2 * np.pi * frame / period))
            drawn[top : top + piston.shape[0], left : left + piston.shape[1]] = piston
        return drawn

    write_pictures(path, map(picture, range(count)), frame_ticks(count, form), form)
    video, poses = store_video(path, path.name), looped_poses(count)
    prepare(video, path.name, ignore_progress, replace(poses, landmarks=poses.landmarks * np.nan))
    return video


def add_clip(dataset, name, video):
    squat = dataset.actions.get(name="squat")
    facts = {"video": video, "poses": video.poses, "frame_count": video.frame_count}
    return dataset.clips.create(name=name, action=squat, **facts)


def suggest(clip, repetitions):
    inputs = eligible_clips(Policy(dataset=clip.dataset)).get(pk=clip.pk).inputs
    made = {"model": "model@1", "action": "squat", "repetitions": {"": repetitions}, "certainty": 0.5}
    Suggestion.objects.create(clip=clip, inputs=inputs, count=len(repetitions), **made)


def seed(copies, teams):
    """Like datasets of one owner, so that each test has its own, and some that a team labels."""
    users, people = zip(*map(person, ("owner", "ada", "ben", "forgetful")), strict=True)
    folder = settings.REPLAB_SCRATCH
    forms = {
        "constant": Form(size=(192, 144)),
        "variable": Form(size=(192, 144), variable_rate=True, b_frames=2),
    }
    videos = {
        name: prepared_video(write_bar_coded(folder / f"{name}.mp4", 600, form), 600)
        for name, form in forms.items()
    }
    waiting = Video.objects.create(sha256="0" * 64)
    poses = {"poses": storage.put_bytes(SQUATS.poses.to_bytes()), "frame_count": len(SQUATS.poses)}
    datasets = []
    for number in range(copies + teams):
        dataset = create_dataset(f"lab {number}", users[0])
        clips = {name: add_clip(dataset, name, video) for name, video in videos.items()}
        clips["suggested"] = dataset.clips.create(name="suggested", **poses)
        clips["skeleton"] = dataset.clips.create(name="<b>skeleton</b>", **poses)
        clips["imported"] = dataset.clips.create(name="imported", **poses)
        clips["bare"] = dataset.clips.create(name="bare")
        clips["preparing"] = dataset.clips.create(name="preparing", video=waiting)
        clips["marks_only"] = dataset.clips.create(name="marks only")
        too_late = Labels(pose1=(5,), pose2=(9000,)).to_json()
        clips["too_late"] = dataset.clips.create(name="too late", labels=too_late, state="accepted", **poses)
        for name in ("imported", "marks_only"):
            accept_labels(clips[name], IMPORTED)
        for name in ("constant", "variable", "suggested", "skeleton"):
            suggest(clips[name], SUGGESTED if name == "suggested" else [])
        datasets.append({"dataset": dataset.pk, **{name: clip.pk for name, clip in clips.items()}})
        if number >= copies:
            for user in users[1:]:
                dataset.members.create(user=user, role=Role.LABELLER)
    pistons = add_clip(create_dataset("machines", users[0]), "pistons", two_pistons(folder / "pistons.mp4"))
    return {
        "pistons": pistons.pk,
        "people": {user.username: keys for user, keys in zip(users, people, strict=True)},
        "labs": datasets[:copies],
        "teams": datasets[copies:],
        "squats": SQUATS.labels.to_json(),
    }
