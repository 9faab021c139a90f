from django.contrib.auth.models import User
from django.db import models

from replab_datasets.models.datasets import Dataset


class Release(models.Model):
    """Never changes. Its content is the stored manifest that `sha256` names."""

    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="releases")
    number = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64)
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
