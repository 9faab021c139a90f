"""Fields that name a stored file hold its SHA-256, or nothing."""

from django.db import models

from replab_datasets.labels import Labels
from replab_datasets.models.datasets import Action, Dataset
from replab_datasets.records import Split


class Video(models.Model):
    """A stored video and what was made from it. Clips with the same bytes share one."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    proxy = models.CharField(max_length=64, blank=True, help_text="Empty until the video is prepared.")
    poster = models.CharField(max_length=64, blank=True)
    thumbnails = models.CharField(max_length=64, blank=True)
    sheet = models.JSONField(default=dict, help_text="How the thumbnails are laid out.")
    poses = models.CharField(max_length=64, blank=True)
    flow = models.CharField(max_length=64, blank=True, help_text="Its optical flow, once that is made.")
    frame_count = models.PositiveIntegerField(default=0)
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    rate = models.FloatField(default=0, help_text="The proxy shows frame i at time i / rate.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.sha256

    @property
    def is_prepared(self) -> bool:
        return bool(self.proxy)


class ClipState(models.TextChoices):
    TODO = "todo", "To label"
    DRAFT = "draft", "In progress"
    SUBMITTED = "submitted", "In review"
    ACCEPTED = "accepted"
    SKIPPED = "skipped"
    REJECTED = "rejected"


SPLIT_CHOICES = [(split.value, split.value) for split in Split]


class Clip(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="clips")
    split = models.CharField(max_length=5, choices=SPLIT_CHOICES, default=Split.TRAIN.value)
    name = models.CharField(max_length=255)
    occurrence = models.PositiveIntegerField(default=0)
    action = models.ForeignKey(Action, models.RESTRICT, null=True, related_name="clips")
    spelling = models.CharField(max_length=80, blank=True, help_text="The action, as its import spelled it.")
    imported_as = models.CharField(
        max_length=20, blank=True, help_text="The split and occurrence of its row, such as train:0."
    )
    state = models.CharField(max_length=10, choices=ClipState, default=ClipState.TODO)
    note = models.TextField(blank=True, help_text="Why it was skipped or rejected, or what a repair lost.")
    labels = models.JSONField(null=True, help_text="The accepted labels.")
    count = models.PositiveIntegerField(null=True, help_text="The accepted labels' count, for lists.")
    source = models.JSONField(null=True)
    youtube_id = models.CharField(max_length=11, blank=True)
    video = models.ForeignKey(Video, models.PROTECT, null=True, related_name="clips")
    damaged_video = models.CharField(max_length=64, blank=True, help_text="It waits to be repaired.")
    poses = models.CharField(max_length=64, blank=True, help_text="Imported, or else the video's.")
    key_poses = models.CharField(max_length=64, blank=True)
    frame_count = models.PositiveIntegerField(default=0, help_text="The video's, or else the poses'.")
    fields = models.JSONField(default=dict, help_text="The user's own: text, by lower-case name.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "split", "name", "occurrence"], name="one_clip_per_row"
            )
        ]
        indexes = [
            *(models.Index(fields=["dataset", field]) for field in ("state", "youtube_id")),
            models.Index(fields=["dataset", "action", "split", "youtube_id", "video"]),
            models.Index(fields=["dataset", "damaged_video"]),
            models.Index(fields=["dataset", "split", "count"], name="clips_by_count"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def accepted_labels(self) -> Labels | None:
        return None if self.labels is None else Labels.from_json(self.labels)
