"""The files beside a release's tables: `SPLIT_poses/STEM.npy` and `video/SPLIT/NAME`."""

from dataclasses import replace
from functools import partial

from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.folders import is_video
from replab_datasets.formats.reading.imported import ImportBuilder, split_named, stem_of
from replab_datasets.formats.reading.pose_files import POSE_SUFFIXES, read_pose_file
from replab_datasets.records import Split
from replab_vision.pose.npy import as_body
from replab_vision.pose.sequence import PoseSequence


def attach_files(root: Entry, builder: ImportBuilder) -> None:
    pose_folders = {split: root.find(f"{split}_poses") for split in Split}
    videos = root.find("video") or root.find("videos")
    video_folders = {split_named(name): folder for name, folder in videos.children.items()} if videos else {}
    by_stem = {
        (split, stem_of(name)): file
        for split, folder in video_folders.items()
        for name, file in folder.children.items()
    }
    used = set()
    for key, clip in builder.clips.items():
        pose_folder, video_folder = pose_folders[clip.split], video_folders.get(clip.split)
        poses = _pose_file(pose_folder, clip.name) if pose_folder else None
        video = video_folder.find(clip.name) if video_folder else None
        video = video or by_stem.get((clip.split, stem_of(clip.name)))
        if poses:
            used.add(poses.path)
            clip = replace(clip, poses=partial(_read_poses, poses))
            # Read now and again when needed: a broken file stops the preview, and memory holds one at a time.
            if not _read_poses(poses).found.any():
                builder.note("Pose files with nobody in them", poses.name)
        elif pose_folder and clip.split is Split.TEST:
            builder.note("Test clips with no pose file", clip.name)
        if video and (video.path.is_file() or is_video(video)):
            used.add(video.path)
            clip = replace(clip, video=video.as_file())
        builder.clips[key] = clip
    for folder in filter(None, pose_folders.values()):
        for name, file in folder.children.items():
            if file.path not in used and name.casefold().endswith(POSE_SUFFIXES):
                builder.note("Pose files that no row names, left out", file.name)
    for folder in video_folders.values():
        for file in folder.children.values():
            if file.path not in used:
                builder.note("Videos that no row names, left out", file.name)


def _pose_file(folder: Entry, clip_name: str) -> Entry | None:
    return next(filter(None, (folder.find(stem_of(clip_name) + suffix) for suffix in POSE_SUFFIXES)), None)


def _read_poses(file: Entry) -> PoseSequence:
    return as_body(read_pose_file(file.path, file.shown_as), file.shown_as)
