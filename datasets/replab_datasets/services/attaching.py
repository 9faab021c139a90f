"""Give clips the videos that a person already has."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from replab_core.errors import Conflict, UserError
from replab_core.progress import Progress, within
from replab_datasets import storage
from replab_datasets.models import Clip, Dataset
from replab_datasets.records import Split
from replab_datasets.services.sources import cut_clips, give_video, placed_source, source_of
from replab_datasets.services.videos import store_video
from replab_datasets.youtube.matching import SLACK, Match, Matches, Wanted, concerned, match_files
from replab_jobs.kinds import RunningJob
from replab_jobs.models import Job
from replab_jobs.services import enqueue, new_job
from replab_vision.video.errors import BadVideo
from replab_vision.video.limits import VIDEO_SUFFIXES


@dataclass
class Attached:
    clips: int = 0
    problems: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)  # files whose names fit no clip


def attach_folder(dataset: Dataset, folder: Path, progress: Progress) -> Attached:
    """The files are copied, and the folder is left as it is."""
    folder = folder.resolve()
    # The folder's own name is part of each file's, since it may say which split this is.
    paths = {PurePath(path.relative_to(folder.parent)): path for path in folder.rglob("*")}
    videos = {name: path for name, path in paths.items() if _looks_like_video(path)}
    if not videos:
        raise UserError(f"{folder} has no file that ends in {', '.join(VIDEO_SUFFIXES)}.")
    return _attach(dataset, videos, progress)


def queue_upload(dataset: Dataset, path: Path, name: str, split: str = "") -> Job:
    """For one file from a browser."""
    file = PurePath(split, name)
    clips, matches = _match(dataset, [file])
    if matches.unused:
        raise UserError(f"{name} has no clip's name, YouTube id or Kinetics file name.")
    if matches.problems and not matches.found:
        raise UserError(" ".join(_lines(clips, matches.problems)))
    if not matches.found:
        raise Conflict(f"No clip that {name} fits is waiting for a video.")
    payload = {"dataset_id": dataset.pk, "sha256": store_video(path, name).sha256, "name": str(file)}
    return enqueue(new_job("attach", payload, scope=dataset.scope, title=f"Attach {name}"))


def run_attach(job: RunningJob, dataset_id: int, sha256: str, name: str) -> dict[str, int]:
    dataset = Dataset.objects.get(pk=dataset_id)
    attached = _attach(dataset, {PurePath(name): storage.local_path(sha256)}, job.progress)
    if attached.problems:
        raise UserError(" ".join(attached.problems))
    return {"clips": attached.clips}


def _looks_like_video(path: Path) -> bool:
    # macOS leaves a hidden twin beside each file that it copies to another disk.
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".") and path.is_file()


def _match(dataset: Dataset, files: list[PurePath]) -> tuple[dict[int, Clip], Matches]:
    clips = dataset.clips.in_bulk(concerned(files, dataset.clips.values_list("pk", "name", "youtube_id")))
    wanted = [
        Wanted(clip.pk, Split(clip.split), clip.name, placed_source(clip), has_video=bool(clip.video_id))
        for clip in clips.values()
    ]
    return clips, match_files(files, wanted)


def _attach(dataset: Dataset, files: Mapping[PurePath, Path], progress: Progress) -> Attached:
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
    return Attached(
        len(matches.found.keys() - problems), _lines(clips, problems), [*map(str, matches.unused)]
    )


def _attach_file(clips: list[Clip], match: Match, path: Path, progress: Progress) -> dict[Clip, str]:
    from replab_vision.video.probe import probe  # PyAV is slow to import, and most requests never need it

    name = str(match.file)
    header = probe(path, name)
    problems = {clip: why for clip in clips if (why := _wrong_length(clip, match, header.seconds))}
    clips = [clip for clip in clips if clip not in problems]
    if not match.is_clip:
        return problems | cut_clips(clips, path, name, progress, match.window)
    for clip in clips:
        if why := _wrong_frames(clip, path, name, header.seconds * header.rate):
            problems[clip] = why
        else:
            give_video(clip, store_video(path, name))
    return problems


def _wrong_length(clip: Clip, match: Match, seconds: float) -> str:
    """A name says where a file starts in the YouTube video only if its length agrees."""
    source = source_of(clip)
    if source is None or not seconds:
        return ""
    lasts = f"{match.file} lasts {seconds:.1f} s"
    if match.is_clip and source.span:
        length = source.span[1] - source.span[0]
        return f"{lasts}, and its span {length:.1f} s." if abs(seconds - length) > 2 * SLACK else ""
    if match.window:
        too_long = seconds > match.window[1] - match.window[0] + 2 * SLACK
        return f"{lasts}, longer than its name says, so where it starts is unknown." if too_long else ""
    if source.kinetics_span:
        start, end = source.kinetics_span
        if start > 0 and abs(seconds - (end - start)) <= SLACK:
            kinetics_name = f"{source.youtube_id}_{start:06.0f}_{end:06.0f}{match.file.suffix}"
            return f"{lasts}, like Kinetics' cut of it. If it is that, name it {kinetics_name}."
    return ""


def _wrong_frames(clip: Clip, path: Path, name: str, estimate: float) -> str:
    """Marks and imported poses are by frame, so the file must have those frames."""
    from replab_vision.video.reader import read_frames

    labels = clip.accepted_labels
    last_mark = max((mark.frame for mark in labels.marks()), default=0) if labels else 0

    def misfit(frames: int) -> str:
        # OpenCV, which made the published poses, can miss a video's last frame or two.
        if clip.frame_count and abs(frames - clip.frame_count) > 2:
            return f"{name} has {frames:,} frames, and the clip's poses have {clip.frame_count:,}."
        if last_mark > frames:
            return f"{name} has {frames:,} frames, and the clip has a mark on frame {last_mark:,}."
        return ""

    return misfit(round(estimate)) and misfit(sum(1 for _ in read_frames(path, name)))


def _lines(clips: Mapping[int, Clip], problems: Mapping[int, str]) -> list[str]:
    return [f"{clips[key].split}/{clips[key].name}: {problem}" for key, problem in problems.items()]
