"""What the audit found."""

from django.db import models

from replab_datasets.models.clips import Clip
from replab_datasets.models.datasets import Dataset


class PoseFacts(models.Model):
    """A cache of what the audit needs to know of a stored pose sequence or set of key poses."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    frames = models.PositiveIntegerField()
    found = models.PositiveIntegerField()
    gap_start = models.PositiveIntegerField()
    gap_length = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.sha256


class Audit(models.Model):
    """A dataset's latest audit."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="audit")
    overview = models.JSONField(default=list, help_text="Sentences about the dataset as a whole.")
    finished_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Audit of {self.dataset}"


class Finding(models.Model):
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="findings")
    code = models.CharField(max_length=40, db_index=True)
    message = models.TextField()

    def __str__(self) -> str:
        return self.message
