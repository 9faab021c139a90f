"""A dataset's rules for labelling: who reviews, and how many people label each clip."""

from django.contrib.auth.models import User
from django.db.models import Case, Expression, F, Q, QuerySet, Value, When
from django.db.models.functions import Mod
from django.db.models.lookups import LessThan

from replab_annotator.models import Policy, Review
from replab_datasets.models import Clip, Dataset, Role
from replab_ml.models import Run

_SPREAD = 61  # near 100 / φ, so that any run of ids holds an even share of the clips labelled twice


def policy_of(dataset: Dataset) -> Policy:
    return Policy.objects.select_related("run").filter(pk=dataset.pk).first() or Policy(dataset=dataset)


def _members(dataset: Dataset, least: Role) -> QuerySet[User]:
    roles = [role for role in Role if role.includes(least)]
    return User.objects.filter(memberships__dataset=dataset, memberships__role__in=roles, is_active=True)


def labellers(dataset: Dataset) -> QuerySet[User]:
    return _members(dataset, Role.LABELLER)


def reviewers(dataset: Dataset) -> QuerySet[User]:
    return _members(dataset, Role.REVIEWER)


def is_team(dataset: Dataset) -> bool:
    return labellers(dataset).count() > 1


def needs_review(dataset: Dataset) -> bool:
    review = policy_of(dataset).review
    return review == Review.ALWAYS or (review == Review.TEAM and is_team(dataset))


def labellers_wanted(dataset: Dataset) -> Expression:
    """For a query of clips: 2 for one that is labelled twice, else 1. One that has labels needs only 1."""
    percent = policy_of(dataset).double_percent
    if not percent or not is_team(dataset):
        return Value(1)
    drawn = LessThan(Mod(F("pk") * _SPREAD, 100), percent)
    return Case(When(Q(drawn) & Q(labels__isnull=True), then=2), default=1)


def is_labelled_twice(clip: Clip) -> bool:
    return Clip.objects.alias(wanted=labellers_wanted(clip.dataset)).filter(pk=clip.pk, wanted=2).exists()


def trained_runs(dataset: Dataset) -> QuerySet[Run]:
    """Those that find repetitions in poses."""
    runs = Run.objects.filter(release__dataset=dataset).exclude(model="")
    return runs.exclude(method__in=("constant", "racnet"))
