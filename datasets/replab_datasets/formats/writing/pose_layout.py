"""Writes the layout of RepCount-pose, UCFRep-pose and Countix-Fitness-pose, as PoseRAC's tools read it."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from replab_core.errors import UserError
from replab_datasets.formats.reading.imported import stem_of
from replab_datasets.formats.releases.snapshot import StoredClip, load_key_poses, load_poses
from replab_datasets.formats.writing import dialects
from replab_datasets.formats.writing.exporting import Named, Output, Writing
from replab_datasets.formats.writing.metadata import write_metadata
from replab_datasets.formats.writing.names import file_names, safe_name
from replab_datasets.formats.writing.pairing import whole_pairs
from replab_datasets.formats.writing.repcount import COUNT_TITLES, count_row, has_count_row, mark_rows
from replab_datasets.formats.writing.spreadsheet import csv_bytes
from replab_datasets.labels import Labels, has_pose_marks
from replab_datasets.records import Split
from replab_vision.pose.npy import VALUES_PER_POSE
from replab_vision.pose.sequence import KeyPoses, PoseSequence, PoseSpace
lazy from replab_vision.video.stills import export_frames

_COUNT_TABLES = {Split.TRAIN: "video_train", Split.VALID: "valid", Split.TEST: "test"}
_POSERAC_CONFIG = (
    "To train PoseRAC on this export, point its config at the all_action.csv in it. "
    "PoseRAC's own file lists other actions, or numbers them differently."
)
_NO_KEY_POSES = (
    "This export cannot train PoseRAC, since annotation_pose/train.csv is empty. That needs training clips "
    "with imported key poses, or with a video and pose marks."
)


@dataclass(frozen=True)
class PoseLayout:
    spellings: Sequence[str]
    scored_only: str = ""  # an action that its test table has and its models do not learn

    def write(self, writing: Writing) -> Output:
        actions = self._actions(writing)
        clips = [clip for clip in writing.snapshot.clips if self._holds(writing, clip, actions)]
        videos = writing.options.videos or writing.options.key_frames
        names = file_names(clips, lambda clip: bool(clip.poses or (videos and clip.video)), _shape)
        named = writing.name(clips, names)
        index = [(label, spelling, label) for label, spelling in enumerate(actions.values())]
        yield writing.table("all_action.csv", [("", "action", "label"), *index])
        yield from _tables(writing, named, actions)
        yield from _poses(writing, named, actions)
        writing.cannot_hold(clips, "source", "credits")
        writing.cannot_hold(
            (clip for clip in clips if clip.split is not Split.TRAIN), "pose marks", "key poses"
        )
        if writing.options.key_frames:
            yield from _key_frames(writing, named, actions)
        yield from write_metadata(named)
        yield from writing.videos(named)

    def _actions(self, writing: Writing) -> dict[str, str]:
        specs = writing.snapshot.actions
        present = [spec.name for spec in sorted(specs, key=lambda spec: spec.name)]
        listed = dialects.Dialect(self.spellings, specs).listed
        # The paper calls UCFRep-pose's fifth action push-up. Ordinary ones take its place, as push_up.
        for action, spelling in list(listed.items()):
            if spelling == "HandStandPushups" and action not in present and "push_up" in present:
                del listed[action]
                listed["push_up"] = "push_up"
        if writing.options.all_actions:
            listed |= {action: safe_name(action) for action in present if action not in listed}
        return listed

    def _holds(self, writing: Writing, clip: StoredClip, actions: dict[str, str]) -> bool:
        is_training = clip.split is Split.TRAIN
        if not clip.action:
            writing.leave_out("Clips left out, since they have no action", clip)
        elif clip.action not in actions and (is_training or clip.action != self.scored_only):
            writing.leave_out(f"Clips of {clip.action} left out, since the format lacks that action", clip)
        elif not is_training and clip.count is None:
            writing.leave_out("Validation and test clips left out, since they have no count", clip)
        elif not (clip.labels or clip.key_poses):
            writing.leave_out("Clips left out, since they have no labels", clip)
        else:
            return True
        return False


def _has_pose_row(clip: StoredClip) -> bool:
    return clip.split is Split.TRAIN and has_pose_marks(clip.labels)


def _shape(clip: StoredClip, is_first: bool) -> tuple[bool, bool, bool]:
    """A reader matches rows of one name by their order in each table, and gives key poses to the first."""
    return _has_pose_row(clip), has_count_row(clip), bool(clip.key_poses) and not is_first


def _tables(writing: Writing, named: Named, actions: dict[str, str]) -> Output:
    rows = []
    for clip, name in named:
        if clip.labels and _has_pose_row(clip):
            marks = [frame for pair in whole_pairs(clip.labels) for frame in pair]
            if len(marks) < len(clip.labels.pose1) + len(clip.labels.pose2):
                writing.leave_out("Pose marks without a partner left out of pose_train.csv", clip)
            rows.append(((actions[clip.action], name), marks))
    yield writing.table("annotation/pose_train.csv", mark_rows(("type", "name"), rows))
    for split, stem in _COUNT_TABLES.items():
        counted = [
            count_row(writing, clip, actions.get(clip.action, clip.action), name)
            for clip, name in named
            if clip.split is split and has_count_row(clip)
        ]
        if counted or split is Split.TEST:
            yield writing.table(f"annotation/{stem}.csv", mark_rows(COUNT_TITLES, counted))


def _poses(writing: Writing, named: Named, actions: dict[str, str]) -> Output:
    key_pose_table = io.BytesIO()
    usual = {_usual_path(clip, name) for clip, name in named}
    written: set[str] = set()

    def sequence_files(clip: StoredClip, name: str, scaled: np.ndarray) -> Output:
        paths = {_usual_path(clip, name)}
        if clip.split is Split.TEST:
            # PoseRAC's evaluation finds the file by putting "npy" for "mp4", whatever the name ends in.
            paths |= {f"test_poses/{name.replace('mp4', 'npy')}"} - usual
        content = _npy_bytes(scaled)
        yield from ((path, content) for path in sorted(paths - written))
        written.update(paths)

    for done, (clip, name) in enumerate(named):
        writing.progress(done / len(named), "Writing poses")
        sequence = load_poses(writing.files, clip.poses) if clip.poses else None
        if sequence is not None:
            yield from sequence_files(clip, name, sequence.scaled())
            if sequence.space is PoseSpace.PIXELS:
                writing.leave_out("Pose sequences scaled, so pixels, visibility and times are left out", clip)
        elif clip.split is Split.TEST:
            writing.leave_out("Test clips with no poses, given an empty array", clip)
            yield from sequence_files(clip, name, np.empty(0))
        if clip.split is Split.TRAIN and (key_poses := _key_poses(writing, clip, sequence)):
            key_pose_table.write(csv_bytes(_key_pose_rows(key_poses, actions[clip.action], name)))
    writing.advice.append(_POSERAC_CONFIG if key_pose_table.tell() else _NO_KEY_POSES)
    yield "annotation_pose/train.csv", key_pose_table.getvalue()


def _usual_path(clip: StoredClip, name: str) -> str:
    return f"{clip.split}_poses/{stem_of(name)}.npy"


def _npy_bytes(scaled: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, np.nan_to_num(scaled, posinf=0, neginf=0).astype(np.float32).reshape(-1, VALUES_PER_POSE))
    return file.getvalue()


def _numbered_marks(labels: Labels) -> Iterator[tuple[int, int, int]]:
    """Each mark's running number, its salient pose and its frame, as PoseRAC numbers them."""
    marks = [*((1, frame) for frame in labels.pose1), *((2, frame) for frame in labels.pose2)]
    return ((number, salient, frame) for number, (salient, frame) in enumerate(marks))


def _key_poses(writing: Writing, clip: StoredClip, sequence: PoseSequence | None) -> KeyPoses | None:
    if clip.key_poses:
        return load_key_poses(writing.files, clip.key_poses)
    marks = list(_numbered_marks(clip.labels or Labels()))
    if sequence is None or sequence.space is not PoseSpace.PIXELS:
        if marks:
            writing.leave_out("Marked clips with no key poses, since they have no poses in pixels", clip)
        return None
    found = sequence.found
    usable = [
        (number, salient, frame) for number, salient, frame in marks if frame < len(found) and found[frame]
    ]
    if len(usable) < len(marks):
        writing.leave_out("Key poses left out where nobody was found on the marked frame", clip)
    numbers, salient, frames = np.array(usable, np.int64).reshape(-1, 3).T
    return KeyPoses(sequence.landmarks[frames], salient, numbers)


def _image_path(action: str, salient: int, name: str, number: int) -> str:
    return f"train/{action}/salient{salient}/{name}/{number}.jpg"


def _key_pose_rows(poses: KeyPoses, action: str, name: str) -> Iterator[list[str]]:
    texts = poses.landmarks.reshape(-1, VALUES_PER_POSE).astype(str).tolist()
    for values, salient, number in zip(texts, poses.salient, poses.numbers, strict=True):
        yield [_image_path(action, salient, name, number), action, *values]


def _key_frames(writing: Writing, named: Named, actions: dict[str, str]) -> Output:
    marked = [(clip, name) for clip, name in named if _has_pose_row(clip)]
    for done, (clip, name) in enumerate(marked):
        writing.progress(done / len(marked), "Writing key frames")
        paths: dict[int, list[str]] = {}
        for number, salient, frame in _numbered_marks(clip.labels or Labels()):
            paths.setdefault(frame, []).append(_image_path(actions[clip.action], salient, name, number))
        if not clip.video:
            writing.leave_out("Key frames left out, since the clip has no video", clip)
            continue
        try:
            for frame, jpeg in export_frames(writing.files(clip.video), paths, clip.name):
                yield from ((f"extracted/{path}", jpeg) for path in paths[frame])
        except UserError:
            writing.leave_out("Key frames left out, since the video ends before their marks", clip)
