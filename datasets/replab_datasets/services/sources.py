"""Clips that come from YouTube: adding them, choosing their span, and cutting them from a longer video."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from django.db import transaction

from replab_core.progress import Progress
from replab_datasets import storage
from replab_datasets.formats.reading.countix import published_labels, showing
from replab_datasets.formats.reading.imported import Span
from replab_datasets.formats.releases.snapshot import source_from_json, source_to_json
from replab_datasets.models import Action, Clip, ClipState, Dataset, Video
from replab_datasets.models.downloads import Download
from replab_datasets.records import Source, Split, free_occurrence
from replab_datasets.services.clips import forget_official_split, lock_dataset
from replab_datasets.services.videos import set_video, store_video
from replab_datasets.youtube.links import parse_sources
lazy from replab_vision.video.cut import cut_spans

UNKNOWN_SPAN = "Its labels belong to an unknown part of this video. Attach the published clip instead."


def source_of(clip: Clip) -> Source | None:
    return source_from_json(clip.source)


def placed_source(clip: Clip) -> Source | None:
    """None where we cannot tell which part the clip is, so that no mark ever lands on the wrong frame."""
    source = source_of(clip)
    if source is None or source.span or source.repetition_span:
        return source
    is_published_cut = clip.labels is not None or clip.poses or clip.key_poses
    return None if is_published_cut else source


@transaction.atomic
def add_links(
    dataset: Dataset, text: str, *, split: Split = Split.TRAIN, action: Action | None = None
) -> tuple[list[Clip], int]:
    """The new clips, and how many of the pasted ones the dataset had already."""
    sources = parse_sources(text)
    lock_dataset(dataset)
    existing = list(dataset.clips.only("dataset", "split", "name", "occurrence", "source"))
    known = {(source.youtube_id, source.span) for source in map(source_of, existing) if source}
    taken = {(clip.split, clip.name, clip.occurrence) for clip in existing}
    clips = []
    for source in sources:
        if (source.youtube_id, source.span) in known:
            continue
        part = "_{:.0f}-{:.0f}".format(*(1000 * edge for edge in source.span)) if source.span else ""
        clip = Clip(dataset=dataset, split=split, name=f"{source.youtube_id}{part}.mp4", action=action)
        clip.source, clip.youtube_id = source_to_json(source), source.youtube_id
        clip.occurrence = free_occurrence(taken, split, clip.name)
        taken.add((split, clip.name, clip.occurrence))
        clips.append(clip)
    if clips:
        forget_official_split(dataset)
    return Clip.objects.bulk_create(clips, batch_size=500), len(sources) - len(clips)


def keeps_its_span(clip: Clip) -> bool:
    """Its video, its poses or someone's marks would not fit another."""
    source = source_of(clip)
    published = published_labels(source) if source else None
    return bool(clip.video_id or clip.poses) or clip.accepted_labels not in (None, published)


def is_another_span(source: Source | None, span: str) -> bool:
    """Whether `span` is a part of this Countix row other than the one that its clip shows."""
    return bool(span and source and source.repetition_span and showing(source, Span(span)) != source)


def source_showing(clip: Clip, span: str) -> Source | None:
    """The clip's source, were it given that span of its Countix row. An empty span is the clip's own."""
    source = source_of(clip)
    if source and is_another_span(source, span) and not keeps_its_span(clip):
        return showing(source, Span(span))
    return source


def cut_clips(
    clips: Sequence[Clip],
    path: Path,
    shown_as: str,
    progress: Progress,
    window: tuple[float, float] | None = None,
    spans: Mapping[Clip, str] = MappingProxyType({}),
) -> dict[Clip, str]:
    """Give clips their parts of one video, or of its `window`. It says why any of them got nothing."""
    offset = window[0] if window else 0
    sources = {clip: source for clip in clips if (source := source_showing(clip, spans.get(clip, "")))}
    parts = {
        clip: (source.span[0] - offset, source.span[1] - offset)
        for clip, source in sources.items()
        if source.span and source.span != window
    }
    problems = {}
    with storage.scratch_folder() as folder:
        files = {part: folder / f"{number}.mp4" for number, part in enumerate(set(parts.values()))}
        ends = cut_spans(path, files, shown_as, progress) if files else {}
        for clip, source in sources.items():
            part = parts.get(clip)
            # A span may run past the video's end, but the repetitions that were counted in it may not.
            needed = source.repetition_span[1] - offset if source.repetition_span else 0
            is_cut_short = part and (part not in ends or ends[part] < min(needed, part[1]))
            if is_cut_short:
                problems[clip] = (
                    f"{shown_as} ends before this clip's span does, so it is not the video meant."
                )
            else:
                give_video(clip, store_video(files[part] if part else path, shown_as), spans.get(clip, ""))
    return problems


@transaction.atomic
def give_video(clip: Clip, video: Video, span: str = "") -> None:
    """Unless, while the video was on its way, the clip went, got one, or came to need another span."""
    now = Clip.objects.select_for_update().filter(pk=clip.pk, video=None).first()
    source = source_showing(clip, span)
    if now is None or source_showing(now, span) != source:
        return
    if source and source != source_of(now):
        _change_source(now, source)
    set_video(now, video)
    Download.objects.filter(clip=now).delete()


def _change_source(clip: Clip, source: Source) -> None:
    """Countix's count goes or comes with the repetition span."""
    labels = published_labels(source)
    clip.source = source_to_json(source)
    clip.labels, clip.count = (labels.to_json(), labels.count) if labels else (None, None)
    if clip.state in (ClipState.TODO, ClipState.ACCEPTED):
        clip.state = ClipState.ACCEPTED if labels else ClipState.TODO
    clip.save(update_fields=["source", "labels", "count", "state"])
