"""Fields that name a stored file hold its SHA-256, or nothing."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models

from replab_datasets.models import Release
from replab_jobs.models import Job, JobState
lazy from replab_ml.methods.registry import get_method, method_names


class Sweep(models.Model):
    """One of a paper's tables, as a run for each row."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="sweeps")
    method = models.CharField(max_length=80)
    title = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.title


class RunKind(models.TextChoices):
    TRAINED = "trained", "Trained on this release"
    EVALUATED = "evaluated", "Trained on other data"
    UPLOADED = "uploaded", "Ran elsewhere"


def method_title(kind: str, method: str, settings: Mapping[str, Any]) -> str:
    """It says where the settings depart from a paper's recipe. An entry keeps its own name."""
    if kind == RunKind.UPLOADED or method not in method_names():
        return method
    return get_method(method).title_for(settings)


class Run(models.Model):
    """A model, and its scores on one release's test clips."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="runs")
    kind = models.CharField(max_length=10, choices=RunKind, default=RunKind.TRAINED)
    method = models.CharField(max_length=80)
    variant = models.CharField(max_length=300, blank=True, help_text="What sets it apart from the defaults.")
    settings = models.JSONField(default=dict)
    seed = models.PositiveIntegerField(default=0)
    sweep = models.ForeignKey(Sweep, models.SET_NULL, null=True, related_name="runs")
    trained_on = models.ForeignKey(Release, models.PROTECT, null=True, related_name="+")
    origin = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+", help_text="The run whose model it waits for."
    )
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    description = models.TextField(max_length=2000, blank=True)
    link = models.CharField(max_length=500, blank=True, validators=[URLValidator(["http", "https"])])
    ranked = models.BooleanField(default=True, help_text="False for an entry in preview, or withdrawn.")
    replaces = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+", help_text="Withdrawn once this entry ranks."
    )
    unmatched = models.JSONField(default=dict, help_text="The rows and clips that found no partner.")

    device = models.CharField(max_length=200, blank=True)
    versions = models.JSONField(default=dict)
    history = models.JSONField(default=dict, help_text="Each epoch's figures, by the epoch's number.")
    log = models.TextField(blank=True)
    checkpoint = models.CharField(max_length=64, blank=True)
    model = models.CharField(max_length=64, blank=True, db_index=True)
    training_seconds = models.FloatField(null=True)

    scores = models.JSONField(default=dict, help_text="By protocol: `all`, `usable` and `actions`.")
    validation = models.JSONField(null=True, help_text="The blind score on the validation clips.")
    open_score = models.JSONField(null=True, help_text="Without the clips that a challenge holds back.")
    results = models.CharField(max_length=64, blank=True, help_text="Each test clip's predictions.")
    pictures = models.CharField(max_length=64, blank=True, help_text="Each test clip's curve and matrix.")
    frames_per_second = models.FloatField(null=True)
    seen_clips = models.PositiveIntegerField(null=True, help_text="Test clips that it was also trained on.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.title}, {self.variant}" if self.variant else self.title

    @property
    def title(self) -> str:
        return method_title(self.kind, self.method, self.settings)

    @property
    def state(self) -> str:
        return self.job.state if self.job else JobState.DONE

    @property
    def model_file_name(self) -> str:
        return f"{self.method}-run{self.pk}.zip"


class Challenge(models.Model):
    """A release that outsiders may enter. Its leaderboard is public for as long as this row exists."""

    release = models.OneToOneField(Release, models.CASCADE, related_name="challenge")
    is_open = models.BooleanField(default=True)
    description = models.TextField(
        max_length=20_000, blank=True, help_text="The task and its rules. Anyone can read this."
    )
    daily_limit = models.PositiveIntegerField(
        default=5,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
        help_text="How many tables an entrant may have scored each day.",
    )
    held_back_percent = models.PositiveIntegerField(
        default=0,
        validators=[MaxValueValidator(90)],
        help_text="This share of the test clips stays unscored until you close the challenge, so that "
        "nobody can tune to them.",
    )
    held_back = models.JSONField(default=list, help_text="Those clips' positions in the release.")
    anyone_may_join = models.BooleanField(
        default=False,
        help_text="Whoever reaches the page can make an account and download the data. "
        "Otherwise you invite each entrant.",
    )

    def __str__(self) -> str:
        return str(self.release)


class Submission(models.Model):
    """Counts towards the daily limit. It outlives its entry, so that deleting one earns no other try."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="submissions")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.user} in {self.challenge}"
