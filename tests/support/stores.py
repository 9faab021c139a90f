"""A file store of a test's own, and clips whose videos are in it."""

import pytest
from django.core.files.storage import default_storage

from replab_core.progress import ignore_progress
from replab_datasets import holds, storage
from replab_datasets.labels import Labels
from replab_datasets.services.clips import accept_labels, set_fields
from replab_datasets.services.preparing import prepare
from replab_datasets.services.videos import add_video
from tests.support.videos import write_bar_coded
from tests.support.workbench_data import looped_poses


def use_store(settings, backend, **options):
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": backend, "OPTIONS": options}}


def use_folder(settings, folder):
    use_store(settings, "replab_datasets.storage.AtomicFolderStorage", location=folder)


@pytest.fixture
def home(settings, tmp_path):
    """An empty store, cache and scratch folder."""
    home = tmp_path / "home"
    use_folder(settings, home / "files")
    settings.REPLAB_CACHE, settings.REPLAB_SCRATCH = home / "cache", home / "scratch"
    settings.REPLAB_SCRATCH.mkdir(parents=True)
    return home


def everything_stored():
    """By name, with its bytes."""
    if storage.is_local() and not default_storage.exists(""):
        return {}
    folders = default_storage.listdir("")[0]
    names = [f"{folder}/{name}" for folder in folders for name in default_storage.listdir(folder)[1]]
    contents = {}
    for name in names:
        with default_storage.open(name) as file:
            contents[name] = file.read()
    return contents


def film(dataset, folder, name, frames, **fields):
    """A prepared and labelled clip. Clips with as many frames have the same video."""
    path = folder / f"{frames}.mp4"
    if not path.exists():  # the encoder may give other bytes each time
        write_bar_coded(path, frames)
    clip, _ = add_video(dataset, path, name, action=dataset.actions.get(name="squat"))
    prepare(clip.video, name, ignore_progress, looped_poses(frames))
    clip.refresh_from_db()
    accept_labels(clip, Labels(cycles=((0, 4), (4, 8))))
    set_fields(dataset.clips.filter(pk=clip.pk), fields)
    holds.release()  # as the end of its request would
    return clip


def files_of(clip):
    video = clip.video
    return {video.sha256, video.proxy, video.poster, video.thumbnails, video.poses, video.flow}
