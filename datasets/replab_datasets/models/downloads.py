"""Videos on their way from YouTube."""

from django.db import models

from replab_datasets.models.clips import Clip, Video


class DownloadState(models.TextChoices):
    WAITING = "waiting"
    GONE = "gone"
    BLOCKED = "blocked"
    FAILED = "failed"


class Download(models.Model):
    """A clip whose video has been asked for and has not come. The row goes when the video arrives."""

    clip = models.OneToOneField(Clip, models.CASCADE, primary_key=True, related_name="download")
    state = models.CharField(
        max_length=10, choices=DownloadState, default=DownloadState.WAITING, db_index=True
    )
    span = models.CharField(
        max_length=10,
        blank=True,
        help_text="What the clip is to show once its video is here; empty for its own.",
    )
    reason = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    checked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.clip}: {self.state}"


class YouTubeVideo(models.Model):
    """A whole download. It is kept, so that no other row, span or dataset has to ask YouTube again."""

    youtube_id = models.CharField(max_length=11, primary_key=True)
    video = models.ForeignKey(Video, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return self.youtube_id


class DownloadGate(models.Model):
    """The one row through which every worker and command takes its turn at YouTube."""

    opens_at = models.DateTimeField()
    pause = models.TextField(blank=True, help_text="Why it is shut for longer than the usual gap.")
    strikes = models.PositiveIntegerField(default=0, help_text="Failures in a row, for backing off.")

    def __str__(self) -> str:
        return self.pause or "open"
