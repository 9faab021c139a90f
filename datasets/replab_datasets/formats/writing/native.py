"""RepLab's own format: `clips.jsonl`, pose files by their hash, and the rest in `manifest.json`."""

from collections.abc import Iterable, Iterator

from replab_datasets.formats.releases.snapshot import Snapshot, StoredClip, json_lines
from replab_datasets.formats.writing.exporting import NO_VIDEO, Output, Writing
from replab_datasets.formats.writing.metadata import field_names
from replab_datasets.formats.writing.spreadsheet import csv_for_people
from replab_datasets.labels import Labels

CLIPS_FILE = "clips.jsonl"
VIDEO_FOLDER = "videos"


def poses_path(sha256: str) -> str:
    return f"poses/{sha256}.safetensors"


def write_native(writing: Writing) -> Output:
    clips = writing.snapshot.clips
    writing.written = len(clips)
    yield clips_file(writing, clips)
    yield "clips.csv", csv_for_people(_overview_rows(writing.snapshot))
    yield from pose_files(writing)
    if not writing.options.videos:
        return
    videos: dict[str, StoredClip] = {}  # clips may share one
    for clip in clips:
        if clip.video:
            videos.setdefault(clip.video, clip)
        else:
            writing.leave_out(NO_VIDEO, clip)
    for done, (sha256, clip) in enumerate(videos.items()):
        writing.progress(done / len(videos), "Copying videos")
        yield f"{VIDEO_FOLDER}/{sha256}{writing.video_suffix(clip)}", writing.files(sha256)


def clips_file(writing: Writing, clips: Iterable[StoredClip]) -> tuple[str, bytes]:
    writing.columns[CLIPS_FILE] = ("split", "name", "occurrence", "action", "spelling")
    return CLIPS_FILE, json_lines(clip.to_json() for clip in clips)


def pose_files(writing: Writing) -> Output:
    named = (sha256 for clip in writing.snapshot.clips for sha256 in (clip.poses, clip.key_poses))
    hashes = dict.fromkeys(filter(None, named))
    for done, sha256 in enumerate(hashes):
        writing.progress(done / len(hashes), "Copying poses")
        yield poses_path(sha256), writing.files(sha256)


def _overview_rows(snapshot: Snapshot) -> Iterator[tuple[object, ...]]:
    fields = field_names(snapshot.clips)
    yield (
        "split",
        "clip",
        "action",
        "repetitions",
        "cycles",
        "pose I marks",
        "pose II marks",
        "YouTube id",
        "has video",
        *fields,
    )
    for clip in snapshot.clips:
        labels = clip.labels or Labels()
        yield (
            clip.split.value,
            clip.name,
            clip.action,
            labels.count,
            len(labels.cycles),
            len(labels.pose1),
            len(labels.pose2),
            clip.source.youtube_id if clip.source else "",
            "yes" if clip.video else "no",
            *map(clip.fields.get, fields),
        )
