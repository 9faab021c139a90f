"""Fields that name a stored file hold its SHA-256, or nothing."""

from django.contrib.auth.models import User
from django.db import models

from replab_datasets.models import Release
from replab_jobs.models import Job, JobState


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
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    device = models.CharField(max_length=200, blank=True)
    versions = models.JSONField(default=dict)
    history = models.JSONField(default=dict, help_text="Each epoch's figures, by the epoch's number.")
    log = models.TextField(blank=True)
    checkpoint = models.CharField(max_length=64, blank=True)
    model = models.CharField(max_length=64, blank=True, db_index=True)
    training_seconds = models.FloatField(null=True)

    scores = models.JSONField(default=dict, help_text="By protocol: `all`, `usable` and `actions`.")
    results = models.CharField(max_length=64, blank=True, help_text="Each test clip's predictions.")
    pictures = models.CharField(max_length=64, blank=True, help_text="Each test clip's curve and matrix.")
    frames_per_second = models.FloatField(null=True)
    seen_clips = models.PositiveIntegerField(null=True, help_text="Test clips that it was also trained on.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.method} ({self.variant})" if self.variant else self.method

    @property
    def state(self) -> str:
        return self.job.state if self.job else JobState.DONE

    @property
    def model_file_name(self) -> str:
        return f"{self.method}-run{self.pk}.zip"
