from django.conf import settings
from django.db import models
from django.db.models import Q


class JobState(models.TextChoices):
    QUEUED = "queued", "Waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (JobState.QUEUED, JobState.RUNNING)
STOPPED = (JobState.FAILED, JobState.CANCELLED)
UPKEEP = "store"
"""The scope of RepLab's own jobs. They are nobody's, so no account's limit or disabling stops them."""


class Job(models.Model):
    """This row is the truth about a job; the broker carries only its id."""

    kind = models.CharField(max_length=40)
    queue = models.CharField(max_length=20)
    title = models.TextField()
    payload = models.JSONField(default=dict)
    scope = models.CharField(
        max_length=80, db_index=True, help_text="Opaque here; callers check it for permission."
    )
    key = models.CharField(max_length=200, blank=True, help_text="At most one active job has each key.")
    requested_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="jobs", db_index=False
    )
    state = models.CharField(max_length=10, choices=JobState, default=JobState.QUEUED)
    progress = models.FloatField(default=0)
    step = models.TextField(blank=True)
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)
    failed_for_good = models.BooleanField(default=False, help_text="Trying again cannot help.")
    claim = models.PositiveIntegerField(default=0, help_text="Rises with each claim, to shut out older ones.")
    crashes = models.PositiveIntegerField(default=0)
    dismissed = models.BooleanField(default=False)
    worker = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    not_before = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "queue", "requested_by", "kind"]),
            models.Index(fields=["state", "scope"]),
            models.Index(fields=["requested_by", "queue", "started_at"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["key"], condition=Q(state__in=ACTIVE) & ~Q(key=""), name="one_active_job_per_key"
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def can_retry(self) -> bool:
        return self.state in STOPPED and not self.failed_for_good


class Worker(models.Model):
    name = models.CharField(max_length=200, unique=True)
    queues = models.JSONField()
    device = models.CharField(max_length=200)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
