"""All that the workbench needs in order to open a clip, in one answer."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse

from replab_annotator.marks import editable_marks, unpack
from replab_annotator.matching import merge
from replab_annotator.models import FINISHED, Annotation, Comment
from replab_annotator.services import tracks
from replab_annotator.services.decisions import may_reopen
from replab_annotator.services.drafts import annotation_of, shown_work, submissions
from replab_annotator.services.policy import is_labelled_twice, policy_of
from replab_annotator.services.queue import holders
from replab_annotator.services.states import why_locked
from replab_annotator.services.suggestions import suggestions_for
from replab_datasets.access import require
from replab_datasets.labels import BOUNDS, Mark
from replab_datasets.media import media_url
from replab_datasets.models import Clip, Role
from replab_datasets.serving import version_of
from replab_jobs.models import Job


def marks_json(marks: Iterable[Mark]) -> list[dict[str, Any]]:
    return [{"kind": m.kind, "frame": m.frame, "origin": m.origin, "model": m.model} for m in marks]


def describe_annotation(clip: Clip, annotation: Annotation) -> dict[str, Any]:
    marks, action = shown_work(clip, annotation)
    return {
        "version": annotation.version,
        "state": annotation.state,
        "clip_state": clip.state,
        "locked": why_locked(clip, annotation),
        "marks": marks_json(marks),
        "action": action,
        "dismissed": annotation.dismissed,
    }


def player_version(clip: Clip) -> str:
    return version_of(tracks.shown_poses_hash(clip)) + version_of(clip.video.proxy if clip.video else "")


def describe_player(clip: Clip) -> dict[str, Any]:
    """What it takes to show the clip's frames."""
    video = clip.video if clip.video and clip.video.is_prepared else None
    poses = tracks.shown_poses_hash(clip) if clip.frame_count else ""
    version = f"?v={player_version(clip)}"
    return {
        "id": clip.pk,
        "name": clip.name,
        "frame_count": clip.frame_count,
        "video": video
        and {
            "url": media_url(clip, "proxy"),
            "thumbnails": media_url(clip, "thumbnails"),
            **{name: getattr(video, name) for name in ("rate", "width", "height", "sheet")},
        },
        "poses": {
            "skeleton": reverse("api-skeleton", args=[clip.pk]) + version,
            "movement": reverse("api-movement", args=[clip.pk]) + version,
            **tracks.BODY,
        }
        if poses
        else None,
    }


def open_clip(clip: Clip, user: User, is_review: bool = False) -> dict[str, Any]:
    role = require(user, clip.dataset)
    annotation = annotation_of(clip, user, is_review)
    may_label = role.includes(Role.LABELLER)
    editable = may_label and not why_locked(clip, annotation)
    comments = Comment.objects.filter(annotation__clip=clip).exclude(annotation__state__in=FINISHED)
    if not is_review:
        comments = comments.filter(annotation__author=user)
    labels, work = clip.accepted_labels, describe_annotation(clip, annotation)
    return {
        "clip": describe_player(clip),
        "split": clip.split,
        "note": clip.note,
        "preparing": _preparing(clip),
        "source": clip.source,
        "stated_count": labels and labels.stated_count,
        "accepted_count": labels and labels.count,
        "accepted_bounds": [f"{m.kind}:{m.frame}" for m in editable_marks(labels) if m.kind in BOUNDS],
        "actions": list(clip.dataset.actions.values("name", "pose1", "pose2")),
        "annotation": work,
        "suggestions": suggestions_for(clip, work["action"]) if editable and not is_review else None,
        "comments": [
            {"frame": one.frame, "text": one.text, "by": one.author.username}
            for one in comments.select_related("author")
        ],
        "held_by": _held_by(clip, user) if editable and not is_review else [],
        "review": _review(clip) if is_review else None,
        "may": {
            "label": may_label,
            "review": role.includes(Role.REVIEWER),
            "reopen": may_label and may_reopen(clip, user),
        },
    }


def _preparing(clip: Clip) -> dict[str, Any] | None:
    if clip.video is None or clip.video.is_prepared:
        return None
    jobs = Job.objects.filter(scope=clip.dataset.scope, kind="prepare", payload__sha256=clip.video.sha256)
    job = jobs.order_by("pk").last()
    return {
        "active": not job or job.is_active,
        "progress": job.progress if job else 0,
        "error": job.error if job else "",
    }


def _held_by(clip: Clip, user: User) -> list[str]:
    """Who fills the clip's places, where none is left for this person."""
    names = list(holders(clip.dataset).filter(clip=clip).values_list("author__username", flat=True))
    has_room = user.username in names or (len(names) == 1 and is_labelled_twice(clip))
    return [] if has_room else names


def _review(clip: Clip) -> dict[str, Any]:
    works = [(one, unpack(one.marks or b"")) for one in submissions(clip)]
    tolerance = policy_of(clip.dataset).tolerance
    merged = reduce(lambda a, b: merge(a, b, tolerance), [marks for _, marks in works] or [[]])
    return {
        "submissions": [
            {
                "by": one.author.username,
                "action": str(one.action or clip.action or ""),
                "marks": marks_json(marks),
            }
            for one, marks in works
        ],
        "merged": marks_json(merged),
    }
