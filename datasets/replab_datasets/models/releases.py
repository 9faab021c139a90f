from django.contrib.auth.models import User
from django.db import models

from replab_datasets.models.datasets import Dataset


class Release(models.Model):
    """Its content is a stored manifest. Nothing changes it but the erasure of some of its clips."""

    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="releases")
    number = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64, help_text="Of the manifest as it was cut. It never changes.")
    remaining = models.CharField(
        max_length=64, blank=True, help_text="The manifest without the withdrawn clips, if there are any."
    )
    withdrawn = models.JSONField(default=list, help_text="Each erased clip's split, name and occurrence.")
    clip_ids = models.JSONField(help_text="The live clip that each of the manifest's clips came from.")
    summary = models.JSONField(default=dict)
    official_split = models.BooleanField(default=False)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_release_per_number")]

    def __str__(self) -> str:
        return f"{self.dataset.name}@{self.number}"

    @property
    def manifest(self) -> str:
        """The stored file to read. Whatever is cached of a release is keyed by this."""
        return self.remaining or self.sha256
