"""A clip's files, and their addresses."""

from django.urls import reverse

from replab_datasets.models import Clip
from replab_datasets.serving import version_of

MEDIA_TYPES = {
    "original": "application/octet-stream",
    "proxy": "video/mp4",
    "poster": "image/jpeg",
    "thumbnails": "image/jpeg",
    "poses": "application/octet-stream",
}


def media_hash(clip: Clip, kind: str) -> str:
    """Empty where the clip has no such file."""
    if kind == "poses":
        return clip.poses
    if clip.video is None or kind not in MEDIA_TYPES:
        return ""
    return clip.video.sha256 if kind == "original" else getattr(clip.video, kind)


def media_url(clip: Clip, kind: str) -> str:
    sha256 = media_hash(clip, kind)
    return f"{reverse('api-media', args=[clip.pk, kind])}?v={version_of(sha256)}" if sha256 else ""
