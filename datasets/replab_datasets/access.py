"""Who may do what. To someone who is no member, a dataset and all that is in it do not exist."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from replab_accounts.services import require_own_work
from replab_datasets.models import Clip, Dataset, Member, Release, Role
from replab_datasets.models.transfers import Upload
from replab_jobs.models import UPKEEP, Job, JobState


def role_of(user: Any, dataset: Dataset) -> Role | None:
    """The installation's owner owns every dataset."""
    if dataset.being_deleted:
        return None
    if user.is_superuser:
        return Role.OWNER
    role = Member.objects.filter(dataset=dataset, user=user.pk).values_list("role", flat=True).first()
    return Role(role) if role else None


def require(user: Any, dataset: Dataset, needed: Role = Role.VIEWER) -> Role:
    role = role_of(user, dataset)
    if role is None:
        raise Http404
    if not role.includes(needed):
        raise PermissionDenied(
            f"This needs the {needed} role in {dataset}, and yours is {role}. An owner of it can change that."
        )
    return role


def visible_datasets(user: Any, needed: Role = Role.VIEWER) -> QuerySet[Dataset]:
    if user.is_superuser:
        return Dataset.objects.all()
    roles = [role for role in Role if role.includes(needed)]
    return Dataset.objects.filter(members__user=user.pk, members__role__in=roles)


def dataset_for(user: Any, dataset_id: int, needed: Role = Role.VIEWER) -> Dataset:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    require(user, dataset, needed)
    return dataset


def clip_for(user: Any, clip_id: int, needed: Role = Role.VIEWER) -> Clip:
    clip = get_object_or_404(Clip.objects.select_related("dataset", "action", "video"), pk=clip_id)
    require(user, clip.dataset, needed)
    return clip


def release_for(user: Any, release_id: int, needed: Role = Role.VIEWER) -> Release:
    release = get_object_or_404(Release.objects.select_related("dataset").defer("clip_ids"), pk=release_id)
    require(user, release.dataset, needed)
    return release


def upload_for(user: Any, import_id: int) -> Upload:
    upload = get_object_or_404(Upload.objects.select_related("dataset", "job"), pk=import_id)
    require(user, upload.dataset, Role.REVIEWER)
    return upload


def personal_scope(user: User) -> str:
    """For a job that belongs to no dataset."""
    return f"user:{user.pk}"


def require_installation_owner(user: Any) -> None:
    if not user.is_superuser:
        raise PermissionDenied("This is for the installation's owner, whose account was the first.")


def visible_jobs(user: Any, needed: Role = Role.VIEWER) -> QuerySet[Job]:
    """The installation's owner sees everyone's jobs, and RepLab's own upkeep where that has failed."""
    if user.is_superuser:
        return Job.objects.filter(~Q(scope=UPKEEP) | Q(state=JobState.FAILED))
    scopes = [dataset.scope for dataset in visible_datasets(user, needed).only("pk")]
    return Job.objects.filter(scope__in=[*scopes, personal_scope(user)])


def job_for(user: Any, job_id: int, needed: Role = Role.VIEWER) -> Job:
    job = get_object_or_404(Job, pk=job_id)
    if not user.is_superuser and job.scope != personal_scope(user):
        kind, _, dataset_id = job.scope.partition(":")
        if kind != "dataset":
            raise Http404
        dataset_for(user, int(dataset_id), needed)
    return job


def job_to_retry(user: Any, job_id: int) -> Job:
    job = job_for(user, job_id, Role.REVIEWER)
    if job.scope == personal_scope(user):
        require_own_work(user)
    return job
