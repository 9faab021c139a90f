"""Whether a release has what a method needs, said before anything is queued."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.conf import settings

from datasets.models import Release, Video
from datasets.records import ClipRecord
from datasets.services.releases import open_release
from ml.backbone import cache_bytes
from ml.evaluation import scored_clips, training_clips
from ml.methods.base import Method
from ml.methods.registry import get_method

BASELINE = "constant"


@dataclass(frozen=True)
class _Survey:
    lack: str | None
    has_scored_clips: bool
    has_test_input: bool
    training_videos: frozenset[str]
    videos: frozenset[str]


@lru_cache(maxsize=32)
def _survey(sha256: str, method_name: str) -> _Survey:
    """Kept, since a release never changes and a large one takes a while to open."""
    method, clips = get_method(method_name), open_release(Release(sha256=sha256)).clips
    training, tested = training_clips(clips), [clip for _, clip, _ in scored_clips(clips)]

    def videos(among: Sequence[ClipRecord]) -> frozenset[str]:
        return frozenset(clip.video.sha256 for clip in among if clip.video and method.needs_video)

    has_input = any(clip.video if method.needs_video else clip.poses for clip in tested)
    return _Survey(method.lacks(training), bool(tested), has_input, videos(training), videos(clips))


def cannot_score(release: Release, method: Method | None = None) -> str | None:
    survey = _survey(release.sha256, method.name if method else BASELINE)
    if not survey.has_scored_clips:
        return (
            f"{release} has no test clip with a count or cycles, so nothing can be scored. Move some "
            "labelled clips to the test split, or split the dataset anew, and cut another release."
        )
    if method and method.name != BASELINE and not survey.has_test_input:
        needed = "video" if method.needs_video else "poses"
        return f"{method.title} counts from {needed}, and no test clip of {release} has any."
    return None


def cannot_train(release: Release, method: Method) -> str | None:
    survey = _survey(release.sha256, method.name)
    if survey.lack:
        return f"{method.title} cannot train on {release}. {survey.lack}"
    if (size := _feature_bytes(survey.training_videos)) > (cap := settings.REPLAB_FEATURE_CACHE_BYTES):
        return (
            f"The training clips' features would take {size / 2**30:.1f} GB, and the cache holds "
            f"{cap / 2**30:g} GB. Raise REPLAB_FEATURE_CACHE_GB here and on the workers."
        )
    return cannot_score(release, method)


def feature_cache_bytes(release: Release, method: Method) -> int:
    """0 for a method that needs no video."""
    return _feature_bytes(_survey(release.sha256, method.name).videos)


def _feature_bytes(hashes: Collection[str]) -> int:
    videos = Video.objects.only("frame_count").in_bulk(hashes)
    return cache_bytes(sum(video.frame_count for video in videos.values()))
