"""Give clips the videos that a person already has."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from replab_core.errors import Conflict, UserError
from replab_core.progress import Progress, within
from replab_datasets import storage
from replab_datasets.models import Clip, Dataset
from replab_datasets.records import Split
from replab_datasets.services.sources import cut_clips, give_video, placed_source, source_of
from replab_datasets.services.videos import require_store, store_video
from replab_datasets.youtube.matching import SLACK, Match, Matches, Wanted, concerned, match_files
from replab_jobs.kinds import RunningJob
from replab_jobs.models import Job
from replab_jobs.services import enqueue, new_job
from replab_vision.video.errors import BadVideo
from replab_vision.video.limits import VIDEO_SUFFIXES
from replab_vision.video.listing import are_frames, looks_like_video
lazy from replab_vision.video.probe import probe
lazy from replab_vision.video.reader import read_frames


@dataclass
class Attached:
    clips: int = 0
    problems: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)  # videos whose names fit no clip
    skipped: dict[str, str] = field(default_factory=dict)  # each other file that was left, and why


def attach_folder(dataset: Dataset, folder: Path, progress: Progress) -> Attached:
    """The files are copied, and the folder is left as it is."""
    folder = folder.resolve()
    # The folder's own name is part of each file's, since it may say which split this is.
    paths = {PurePath(path.relative_to(folder.parent)): path for path in _videos_and_files(folder)}
    filmed = {path.stem for path in paths.values() if path.is_file() and looks_like_video(path)}
    videos, skipped = {}, {}
    for name, path in paths.items():
        if not looks_like_video(path):
            skipped[str(name)] = "It is not named as a video."
        elif path.is_dir() and filmed & {path.name, path.stem}:
            skipped[str(name)] = "A video file has the same name as these pictures."
        else:
            videos[name] = path
    if not videos:
        raise UserError(
            f"{folder} has no file that ends in {', '.join(VIDEO_SUFFIXES)}, and no numbered pictures."
        )
    attached = _attach(dataset, videos, progress)
    attached.skipped |= skipped
    return attached


def _videos_and_files(path: Path) -> Iterator[Path]:
    """Everything under a folder that is not hidden. A folder of numbered pictures comes as one video."""
    children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
    folders = {child for child in children if child.is_dir() and not child.is_symlink()}
    if are_frames(child.name for child in children):
        yield path
    else:
        yield from (child for child in children if child not in folders)
    for folder in sorted(folders):
        yield from _videos_and_files(folder)


def queue_upload(dataset: Dataset, path: Path, name: str, split: str = "") -> Job:
    """For one file from a browser. A zip stands for the folder of numbered pictures that it holds."""
    file = PurePath(split, PurePath(name).stem if name.lower().endswith(".zip") else name)
    clips, matches = _match(dataset, [file])
    if matches.unused:
        raise UserError(f"{name} has no clip's name, YouTube id or Kinetics file name.")
    if matches.problems and not matches.found:
        raise UserError(" ".join(_lines(clips, matches.problems)))
    if not matches.found:
        raise Conflict(f"No clip that {name} fits is waiting for a video.")
    payload = {"dataset_id": dataset.pk, "sha256": store_video(path, name).sha256, "name": str(file)}
    return enqueue(new_job("attach", payload, scope=dataset.scope, title=f"Attach {name}"))


def run_attach(job: RunningJob, dataset_id: int, sha256: str, name: str) -> dict[str, int | str]:
    dataset = Dataset.objects.get(pk=dataset_id)
    attached = _attach(dataset, {PurePath(name): storage.local_path(sha256)}, job.progress)
    if attached.problems:
        raise UserError(" ".join(attached.problems))
    clips = "1 clip" if attached.clips == 1 else f"{attached.clips:,} clips"
    return {"clips": attached.clips, "message": f"{PurePath(name).name} is now the video of {clips}."}


def _match(dataset: Dataset, files: list[PurePath]) -> tuple[dict[int, Clip], Matches]:
    clips = dataset.clips.in_bulk(concerned(files, dataset.clips.values_list("pk", "name", "youtube_id")))
    wanted = [
        Wanted(clip.pk, Split(clip.split), clip.name, placed_source(clip), has_video=bool(clip.video_id))
        for clip in clips.values()
    ]
    return clips, match_files(files, wanted)


def _attach(dataset: Dataset, files: Mapping[PurePath, Path], progress: Progress) -> Attached:
    require_store()
    clips, matches = _match(dataset, list(files))
    groups = defaultdict(list)
    for key, match in matches.found.items():
        groups[match].append(clips[key])
    problems = dict(matches.problems)
    for place, (match, group) in enumerate(groups.items()):
        step = within(progress, place / len(groups), (place + 1) / len(groups))
        step(0, f"Attaching {match.file.name}")
        try:
            refused = _attach_file(group, match, files[match.file], step)
        except (BadVideo, PermissionError) as error:
            refused = dict.fromkeys(group, str(error))
        problems |= {clip.pk: problem for clip, problem in refused.items()}
    accounted_for = {*matches.unused, *(match.file for match in groups)}
    return Attached(
        clips=len(matches.found.keys() - problems),
        problems=_lines(clips, problems),
        unused=[*map(str, matches.unused)],
        skipped={
            str(file): "The clips that it fits have a video, or a problem that is listed."
            for file in files
            if file not in accounted_for
        },
    )


def _attach_file(clips: list[Clip], match: Match, path: Path, progress: Progress) -> dict[Clip, str]:
    name = str(match.file)
    header = probe(path, name)
    # Raw H.264 does not state its length.
    seconds = header.seconds or sum(1 for _ in read_frames(path, name)) / header.playable_rate
    problems = {clip: why for clip in clips if (why := _wrong_length(clip, match, seconds))}
    clips = [clip for clip in clips if clip not in problems]
    if not match.is_clip:
        return problems | cut_clips(clips, path, name, progress, match.window)
    for clip in clips:
        if why := _wrong_frames(clip, path, name, seconds * header.playable_rate):
            problems[clip] = why
        else:
            give_video(clip, store_video(path, name))
    return problems


def _wrong_length(clip: Clip, match: Match, seconds: float) -> str:
    """A name says where a file starts in the YouTube video only if its length agrees."""
    source = source_of(clip)
    if source is None:
        return ""
    lasts = f"{match.file} lasts {seconds:.1f} s"
    if match.is_clip and source.span:
        start, end = source.span
        length = end - start
        return f"{lasts}, and its span {length:.1f} s." if abs(seconds - length) > 2 * SLACK else ""
    if match.window:
        start, end = match.window
        too_long = seconds > end - start + 2 * SLACK
        return f"{lasts}, longer than its name says, so where it starts is unknown." if too_long else ""
    if source.kinetics_span:
        start, end = source.kinetics_span
        if start > 0 and abs(seconds - (end - start)) <= SLACK:
            kinetics_name = f"{source.youtube_id}_{start:06.0f}_{end:06.0f}{match.file.suffix}"
            return f"{lasts}, like Kinetics' cut of it. If it is that, name it {kinetics_name}."
    return ""


def _wrong_frames(clip: Clip, path: Path, name: str, estimate: float) -> str:
    """Marks and imported poses are by frame, so the file must have those frames."""
    labels = clip.accepted_labels
    last_mark = max((mark.frame for mark in labels.marks()), default=0) if labels else 0

    def misfit(frames: int) -> str:
        # OpenCV, which made the published poses, can miss a video's last frame or two.
        if clip.frame_count and abs(frames - clip.frame_count) > 2:
            return f"{name} has {frames:,} frames, and the clip's poses have {clip.frame_count:,}."
        if last_mark > frames:
            return f"{name} has {frames:,} frames, and the clip has a mark on frame {last_mark:,}."
        return ""

    if not misfit(round(estimate)):
        return ""
    # Decoding is slow, so the frames are counted only where the header's estimate would refuse the file.
    return misfit(sum(1 for _ in read_frames(path, name)))


def _lines(clips: Mapping[int, Clip], problems: Mapping[int, str]) -> list[str]:
    return [f"{clips[key].split}/{clips[key].name}: {problem}" for key, problem in problems.items()]
