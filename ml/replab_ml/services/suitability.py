"""Whether a release has what a method needs, said before anything is queued."""

import inspect
import io
import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

from replab_core.digest import sha256_of
from replab_datasets import storage
from replab_datasets.models import Release, Video
from replab_datasets.records import ClipRecord
from replab_datasets.services.releases import open_release
from replab_ml import published
from replab_ml.backbone import cache_bytes
from replab_ml.evaluation import scored_clips, training_clips
from replab_ml.methods.base import ClipInput, Method
from replab_ml.methods.racnet.settings import FLOW
from replab_ml.methods.registry import get_method, method_names
from replab_ml.services.release_facts import release_facts

BASELINE = "constant"


@dataclass(frozen=True)
class _Survey:
    lack: str | None
    has_scored_clips: bool
    has_test_input: bool
    training_frames: int  # of the videos that the method would read
    frames: int


def survey_ahead(release: Release, clips: Sequence[ClipRecord]) -> None:
    """While a new release's clips are at hand, since a large one takes seconds to open."""
    for name in method_names():
        _take_survey(release, get_method(name), clips)


def _survey(release: Release, method: Method) -> _Survey:
    if (kept := _kept_at(release, method)).exists():
        return _Survey(**json.loads(kept.read_bytes()))
    return _take_survey(release, method, open_release(release).clips)


def _kept_at(release: Release, method: Method) -> Path:
    """A manifest never changes, but the code that surveys it can."""
    code = _code_hash(__file__), _code_hash(inspect.getfile(type(method)))
    return settings.REPLAB_CACHE / "surveys" / sha256_of(f"{release.manifest} {method.name} {code}".encode())


@cache
def _code_hash(file: str) -> str:
    return sha256_of(Path(file))


def _take_survey(release: Release, method: Method, clips: Sequence[ClipRecord]) -> _Survey:
    def videos(among: Sequence[ClipRecord]) -> set[str]:
        return {clip.video.sha256 for clip in among if clip.video} if method.needs_video else set()

    training, tested = training_clips(clips), [clip for _, clip, _ in scored_clips(clips)]
    known = Video.objects.only("frame_count").in_bulk(videos(clips))
    frames = {sha256: video.frame_count for sha256, video in known.items()}
    survey = _Survey(
        lack=method.lacks(training),
        has_scored_clips=bool(tested),
        has_test_input=any(_has_input(clip, method) for clip in tested),
        training_frames=sum(frames.get(sha256, 0) for sha256 in videos(training)),
        frames=sum(frames.values()),
    )
    if all(frames.values()):  # a video that is not yet prepared has no length so far
        storage.write_atomically(_kept_at(release, method), io.BytesIO(json.dumps(asdict(survey)).encode()))
    return survey


def _has_input(clip: ClipRecord, method: Method) -> bool:
    """Without loading the poses, which would take minutes for a large release."""
    if clip.poses and not method.needs_video:
        return True
    return method.can_use(ClipInput(video=clip.video))


def cannot_score(release: Release, method: Method | None = None) -> str | None:
    survey = _survey(release, method or get_method(BASELINE))
    if not survey.has_scored_clips:
        return (
            f"{release} has no test clip with a count or cycles, so nothing can be scored. Move some "
            "labelled clips to the test split, or split the dataset anew, and cut another release."
        )
    if method and not survey.has_test_input:
        needed = "a video" if method.needs_video else "anything"
        return f"No test clip of {release} has {needed} that {method.title} can count from.{_remedy(release)}"
    return None


def cannot_train(release: Release, method: Method, chosen: Mapping[str, Any]) -> str | None:
    """`chosen` are the settings that differ from the defaults, or all of them."""
    survey = _survey(release, method)
    if survey.lack:
        return f"{method.title} cannot train on {release}. {survey.lack}{_remedy(release)}"
    size, cap = _feature_bytes(survey.training_frames, chosen), settings.REPLAB_FEATURE_CACHE_BYTES
    if size > cap:
        return (
            f"The training clips' features would take {size / 2**30:.1f} GB, and the cache holds "
            f"{cap / 2**30:g} GB. Raise REPLAB_FEATURE_CACHE_GB here and on the workers."
        )
    return cannot_score(release, method)


def feature_cache_bytes(release: Release, method: Method, chosen: Mapping[str, Any]) -> int:
    """0 for a method that needs no video."""
    return _feature_bytes(_survey(release, method).frames, chosen)


def _feature_bytes(frames: int, chosen: Mapping[str, Any]) -> int:
    return 0 if chosen.get("backbone") == FLOW else cache_bytes(frames)  # flow is stored with its video


def _remedy(release: Release) -> str:
    """For a published set: what its tables come without, and how to add it."""
    remedy = published.REMEDIES.get(release_facts(release).published)
    if remedy is None:
        return ""
    return f" {remedy.format(dataset=shlex.quote(release.dataset.name))} Then cut another release."
