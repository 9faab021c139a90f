"""Motion analysis of stored clips."""

from typing import Any

from replab_core.errors import UserError
from replab_datasets.access import visible_datasets
from replab_datasets.models import Clip
from replab_datasets.storage import read_poses
from replab_ml.motion.comparison import DEFAULT_WINDOW, Comparison, compare
from replab_ml.motion.consistency import RepetitionMeasure, measure_repetitions
from replab_vision.pose.sequence import PoseSequence


def compare_clips(
    first: Clip, second: Clip, *, mirror: bool = False, window: int = DEFAULT_WINDOW
) -> Comparison:
    return compare(
        _poses(first), _poses(second), mirror=mirror, window=window, names=(first.name, second.name)
    )


def measure_clip(clip: Clip) -> tuple[RepetitionMeasure, ...]:
    """Of the cycles in the clip's accepted labels."""
    labels = clip.accepted_labels
    return measure_repetitions(_poses(clip), labels.cycles) if labels and labels.cycles else ()


def comparable_clips(user: Any, clip: Clip, search: str, most: int) -> list[Clip]:
    """Other clips with poses, the same action first: in this dataset, or by name in any of the user's."""
    clips = clip.dataset.clips.all()
    if search:
        named = Clip.objects.filter(dataset__in=visible_datasets(user), name__icontains=search)
        clips = Clip.objects.filter(pk__in=named.values("pk"))
    clips = clips.exclude(poses="").exclude(pk=clip.pk).order_by("pk")
    clips = clips.select_related("action", "dataset").defer("labels", "source")
    alike = list(clips.filter(action=clip.action_id)[:most])
    return alike + list(clips.exclude(action=clip.action_id)[: most - len(alike)])


def _poses(clip: Clip) -> PoseSequence:
    if not clip.poses:
        remedy = "Wait until its video is prepared." if clip.video_id else "Give it a video first."
        raise UserError(f"{clip} has no poses. {remedy}")
    return read_poses(clip.poses)
