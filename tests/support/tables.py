"""Small made-up datasets in the published layouts, and short ways through import, release and export."""

import zipfile
from dataclasses import replace

import numpy as np

from replab_datasets.actions import STANDARD_ACTIONS
from replab_datasets.formats.reading.imported import Imported, ReadOptions
from replab_datasets.formats.reading.merging import OnConflict
from replab_datasets.formats.reading.reader import read
from replab_datasets.formats.releases.snapshot import About
from replab_datasets.formats.writing.exporting import ExportOptions
from replab_datasets.labels import Labels, Mark, MarkKind, Origin
from replab_datasets.records import Collection
from replab_datasets.services.exports import export_release
from replab_datasets.services.importing import import_into, known_actions
from replab_datasets.services.releases import cut_release
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from tests.support.videos import write_bar_coded

REPCOUNT = ",type,name,count,L1,L2,L3,L4\n0,squant,a.mp4,2,3,20,20,41\n1,pull_up,b.mp4,1,5,12,,\n"
COUNTIX = (
    "video_id,class,kinetics_start,kinetics_end,repetition_start,repetition_end,count\n"
    "-aaaaaaaaaa,pull ups,10,20,11.500000,19.250000,4\n"
    "bbbbbbbbbbb,hula hooping,0,10,0.000000,10.000000,12\n"
)
COUNTIX_TEST = (
    "video_id,kinetics_start,kinetics_end,repetition_start,repetition_end,count\n"
    "ccccccccccc,30,40,31.000000,35.000000,3\n"
)
KINETICS = "label,youtube_id,time_start,time_end\nsquat,ccccccccccc,30,40\nzumba,ddddddddddd,0,10\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def pose_layout(root):
    """Two marked training clips, one with only key poses, and two test clips, of which one has no poses."""
    write(
        root / "annotation/pose_train.csv",
        ",type,name,L1,L2,L3,L4\n0,squat,a.mp4,4,9,14,19\n1,pull_ups,b.mp4,2,6,11,\n",
    )
    write(root / "annotation/test.csv", ",type,name,count,L1,L2\n0,squat,c.mp4,3,,\n1,pull_ups,d.mp4,2,,\n")
    values = ",".join(str(number / 4) for number in range(99))
    paths = ("salient1/a.mp4/0", "salient2/a.mp4/2", "salient1/loose.mp4/0")
    write(
        root / "annotation_pose/train.csv", "".join(f"train/squat/{at}.jpg,squat,{values}\n" for at in paths)
    )
    (root / "test_poses").mkdir()
    np.save(root / "test_poses/c.npy", np.random.default_rng(0).random((30, 99), np.float32))
    np.save(root / "test_poses/d.npy", np.empty(0, np.float32))
    return root


def zipped(folder, top="wrapped"):
    path = folder.with_suffix(".zip")
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(folder.rglob("*.*")):
            archive.write(file, f"{top}/{file.relative_to(folder)}")
    return path


def poses(seed=0, frames=60):
    """A loader of a sequence in pixels."""
    landmarks = np.random.default_rng(seed).random((frames, 33, 3), np.float32) * 400
    return lambda: PoseSequence(landmarks, PoseSpace.PIXELS)


def timed_poses(frames, rate):
    """A loader of a sequence that knows when each frame is shown, as a prepared video's does."""
    return lambda: replace(poses(frames=frames)(), timestamps=np.arange(frames) / rate)


def videos(root, *paths):
    """A different short video at each path."""
    for place, path in enumerate(paths):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        write_bar_coded(root / path, 10 + place)
    return root


def marked(origin=Origin.PLACED, **frames):
    """Labels as a person leaves them, such as `marked(pose1=[3], pose2=[8])`."""
    return Labels.from_marks(
        Mark(MarkKind(kind), at, origin, "ada") for kind in frames for at in frames[kind]
    )


def load(dataset, path, on_conflict=OnConflict.ASK, **choices):
    imported = read(path, ReadOptions.chosen(known_actions(dataset), **choices))
    return import_into(dataset, imported, on_conflict=on_conflict)[1]


def import_collection(dataset, collection):
    imported = Imported("", collection, about=About(synthetic=collection.synthetic))
    return import_into(dataset, imported)[1]


def add(dataset, *clips):
    return import_collection(dataset, Collection(STANDARD_ACTIONS, clips))


def exported(dataset, format_name, target, **options):
    """Cuts a release and writes it to `target`."""
    return export_release(cut_release(dataset), format_name, target, ExportOptions(**options))


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
