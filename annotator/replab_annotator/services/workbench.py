"""All that the workbench needs in order to open a clip, in one answer."""

from collections.abc import Iterable
from functools import partial, reduce
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.urls import reverse

from replab_annotator.marks import editable_marks, revise, unpack
from replab_annotator.matching import merge
from replab_annotator.models import FINISHED, Annotation, AnnotationState, Comment, CommentState
from replab_annotator.services import tracks
from replab_annotator.services.decisions import may_reopen
from replab_annotator.services.drafts import annotation_of, marks_of, shown_work, submissions
from replab_annotator.services.holds import holding, reviews_under_way
from replab_annotator.services.policy import is_labelled_twice, policy_of
from replab_annotator.services.states import SETTLED, why_locked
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
    work = shown_work(clip, annotation)
    return {
        "version": annotation.version,
        "state": annotation.state,
        "clip_state": clip.state,
        "locked": why_locked(clip, annotation),
        "marks": marks_json(work.marks),
        "action": str(work.action or ""),
        "action_id": work.action_id,
        "dismissed": annotation.dismissed,
        "example": marks_json(unpack(annotation.example)) if annotation.example else None,
        "box": annotation.box,
        "in_review": _in_review(clip) if annotation.is_review else "",
    }


def _in_review(clip: Clip) -> str:
    """It changes whenever the submissions do, so a page can tell that from an edit in another tab."""
    submitted = clip.annotations.filter(state=AnnotationState.SUBMITTED).order_by("pk")
    return " ".join(f"{pk}:{version}" for pk, version in submitted.values_list("pk", "version"))


def player_version(clip: Clip) -> str:
    files = (tracks.shown_poses_hash(clip), tracks.flow_hash(clip), clip.video.proxy if clip.video else "")
    return "".join(map(version_of, files))


def describe_player(clip: Clip) -> dict[str, Any]:
    """What it takes to show the clip's frames."""
    return {
        "id": clip.pk,
        "name": clip.name,
        "frame_count": clip.frame_count,
        "video": _describe_video(clip),
        "poses": _describe_poses(clip),
    }


def _describe_video(clip: Clip) -> dict[str, Any] | None:
    video = clip.video
    if video is None or not video.is_prepared:
        return None
    return {
        "url": media_url(clip, "proxy"),
        "thumbnails": media_url(clip, "thumbnails"),
        "rate": video.rate,
        "width": video.width,
        "height": video.height,
        "sheet": video.sheet,
    }


def _describe_poses(clip: Clip) -> dict[str, Any] | None:
    if not clip.frame_count or not tracks.shown_poses_hash(clip):
        return None
    query = f"?v={player_version(clip)}"
    return {
        "skeleton": reverse("api-skeleton", args=[clip.pk]) + query,
        "movement": reverse("api-movement", args=[clip.pk]) + query,
        **tracks.BODY,
    }


def open_clip(clip: Clip, user: User, is_review: bool = False) -> dict[str, Any]:
    role = require(user, clip.dataset)
    annotation = annotation_of(clip, user, is_review)
    may_label = role.includes(Role.LABELLER)
    editable = may_label and not why_locked(clip, annotation)
    whose = ~Q(annotation__state__in=FINISHED) if is_review else Q(annotation__author=user)
    comments = Comment.objects.filter(whose, annotation__clip=clip).select_related("author")
    labels = clip.accepted_labels
    work = describe_annotation(clip, annotation)
    return {
        "clip": describe_player(clip),
        "split": clip.split,
        "note": clip.note,
        "preparing": _preparing(clip),
        "source": clip.source,
        "stated_count": labels.stated_count if labels else None,
        "accepted_count": labels.count if labels else None,
        "accepted_bounds": [f"{m.kind}:{m.frame}" for m in editable_marks(labels) if m.kind in BOUNDS],
        "actions": list(clip.dataset.actions.values("id", "name", "pose1", "pose2")),
        "annotation": work,
        "suggestions": suggestions_for(clip, work["action"]) if editable and not is_review else None,
        "comments": _comments_json(one for one in comments if one.state != CommentState.MENDED),
        "mended_comments": _comments_json(one for one in comments if one.state == CommentState.MENDED),
        "held_by": _held_by(clip, user, is_review) if editable else [],
        "review": _review(clip) if is_review else None,
        "may": {
            "label": may_label,
            "review": role.includes(Role.REVIEWER),
            "reopen": may_label and may_reopen(clip, user) and (clip.state in SETTLED or not is_review),
        },
    }


def note_comments_read(clip: Clip, user: User) -> None:
    new = Comment.objects.filter(annotation__clip=clip, annotation__author=user, state=CommentState.NEW)
    if new.exists():  # most clips have none, and opening them must not wait for a turn to write
        new.update(state=CommentState.READ)


def _comments_json(comments: Iterable[Comment]) -> list[dict[str, Any]]:
    """A comment to two labellers is shown once."""
    distinct = dict.fromkeys((one.frame, one.text, one.author.username) for one in comments)
    return [{"frame": frame, "text": text, "by": by} for frame, text, by in distinct]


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


def _held_by(clip: Clip, user: User, is_review: bool) -> list[str]:
    """The other people who hold the clip. Empty if there is still room for this person."""
    if is_review:
        others = reviews_under_way().filter(clip=clip).exclude(author=user)
        return list(others.values_list("author__username", flat=True))
    names = list(holding(clip.dataset).filter(clip=clip).values_list("author__username", flat=True))
    has_room = user.username in names or (len(names) == 1 and is_labelled_twice(clip))
    return [] if has_room else names


def _review(clip: Clip) -> dict[str, Any]:
    submitted = {one: marks_of(one) for one in submissions(clip)}
    merge_two = partial(merge, tolerance=policy_of(clip.dataset).tolerance)
    merged = reduce(merge_two, submitted.values()) if submitted else []
    return {
        "submissions": [
            {
                "by": one.author.username,
                "action": str(one.action or clip.action or ""),
                "action_id": one.action_id or clip.action_id,
                "count": revise(clip.accepted_labels, marks).count,
                "marks": marks_json(marks),
            }
            for one, marks in submitted.items()
        ],
        "merged": marks_json(merged),
    }
