from django.db import models

from replab_datasets.actions import ActionSpec

MAX_TEXT = 20_000


class KeptDatasets(models.Manager["Dataset"]):
    def get_queryset(self) -> models.QuerySet[Dataset]:
        return super().get_queryset().filter(being_deleted=False)


class Dataset(models.Model):
    name = models.CharField(max_length=80, unique=True)
    description = models.TextField(max_length=MAX_TEXT, blank=True)
    credit = models.TextField(max_length=MAX_TEXT, blank=True, help_text="Who made the videos and labels.")
    licence = models.CharField(max_length=200, blank=True)
    synthetic = models.BooleanField(default=False)
    official_split = models.BooleanField(
        default=False, help_text="Every clip is in the split that its published source gave it."
    )
    split_by = models.CharField(
        max_length=80, blank=True, help_text="The field of which no value may be in two splits."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    last_deleted_release = models.PositiveIntegerField(default=0, help_text="Its number is never used again.")
    being_deleted = models.BooleanField(default=False, help_text="A job is removing it, and nobody sees it.")

    objects = KeptDatasets()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def scope(self) -> str:
        """What this dataset's jobs carry."""
        return f"dataset:{self.pk}"


class Action(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="actions")
    name = models.CharField(max_length=80)
    pose1 = models.CharField("pose I", max_length=200, blank=True)
    pose2 = models.CharField("pose II", max_length=200, blank=True)
    spellings = models.JSONField(default=list)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_action_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def spec(self) -> ActionSpec:
        return ActionSpec(self.name, self.pose1, self.pose2, tuple(self.spellings))
