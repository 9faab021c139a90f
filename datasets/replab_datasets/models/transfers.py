"""Data on its way in and out."""

from django.db import models
from django.utils import timezone

from replab_datasets.models.datasets import Dataset
from replab_datasets.models.releases import Release
from replab_jobs.models import Job


class Upload(models.Model):
    """Files that wait to be imported, with the preview of what they would change."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="uploads")
    files = models.JSONField(default=list, help_text="Each file's `name`, and where it is `stored`.")
    options = models.JSONField(default=dict)
    report = models.JSONField(null=True, help_text="The preview, and after the import what it did.")
    imported = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return ", ".join(file["name"] for file in self.files) or "A published release"


class Export(models.Model):
    """A release as a zip archive. It is made once for each choice of format and extras."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="exports")
    format = models.CharField(max_length=30)
    videos = models.BooleanField(default=False)
    key_frames = models.BooleanField(default=False)
    all_actions = models.BooleanField(default=False)
    for_entrants = models.BooleanField(default=False)
    sha256 = models.CharField(max_length=64, blank=True, help_text="Empty until the archive is made.")
    size = models.PositiveBigIntegerField(default=0)
    notes = models.JSONField(default=list, help_text="What the format could not hold.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["release", "format", "videos", "key_frames", "all_actions", "for_entrants"],
                name="one_export_per_choice",
            )
        ]

    def __str__(self) -> str:
        return f"{self.release} as {self.format}"
