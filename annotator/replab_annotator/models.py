from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator
from django.db import models

from replab_datasets.models import Action, Clip, Dataset
from replab_ml.models import Run


class Review(models.TextChoices):
    TEAM = "team", "When more than one member may label"
    ALWAYS = "always", "Always"
    NEVER = "never", "Only for clips that are labelled twice"


class Suggest(models.TextChoices):
    ALL = "all", "On every clip"
    NOT_TEST = "not-test", "Not on test clips"
    NONE = "none", "Off"


class Order(models.TextChoices):
    LISTED = "listed", "As listed"
    LEAST_CERTAIN = "least-certain", "The model's least certain first"


class Policy(models.Model):
    """How one dataset is labelled. A dataset without a row has the defaults."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="+")
    review = models.CharField(max_length=10, choices=Review, default=Review.TEAM)
    suggestions = models.CharField(
        max_length=10,
        choices=Suggest,
        default=Suggest.NOT_TEST,
        help_text="Labels made from suggestions favour the model that made them.",
    )
    run = models.ForeignKey(
        Run, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name="model that suggests"
    )
    order = models.CharField("order of clips", max_length=15, choices=Order, default=Order.LISTED)
    double_percent = models.PositiveSmallIntegerField(
        "percent labelled twice",
        default=0,
        validators=[MaxValueValidator(100)],
        help_text="Neither labeller sees the other's marks. It needs two members who may label.",
    )
    tolerance = models.PositiveSmallIntegerField(
        "tolerance in frames",
        default=3,
        validators=[MaxValueValidator(100)],
        help_text="Two people's marks agree when they are at most this far apart.",
    )

    def __str__(self) -> str:
        return f"Labelling of {self.dataset}"


class AnnotationState(models.TextChoices):
    DRAFT = "draft"
    SUBMITTED = "submitted"
    RETURNED = "returned"
    SKIPPED = "skipped"
    ACCEPTED = "accepted"  # it became the clip's labels
    CLOSED = "closed"  # other labels were accepted


IN_HAND = (AnnotationState.DRAFT, AnnotationState.RETURNED)
FINISHED = (AnnotationState.ACCEPTED, AnnotationState.CLOSED)


class Annotation(models.Model):
    """One person's work on one clip, and their hold on it. A reviewer's working copy is a row of its own."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="annotations")
    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="+", db_index=False, help_text="The clip's, for the indexes."
    )
    author = models.ForeignKey(User, models.CASCADE, related_name="annotations")
    is_review = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=AnnotationState, default=AnnotationState.DRAFT)
    version = models.PositiveIntegerField(default=0)
    marks = models.BinaryField(null=True, help_text="Packed. Null until the first save of this round.")
    dismissed = models.JSONField(default=list, help_text="Suggestions that its author has dealt with.")
    action = models.ForeignKey(Action, models.SET_NULL, null=True, related_name="+")
    example = models.BinaryField(null=True, help_text="Packed: the repetition that the rest are found from.")
    box = models.JSONField(null=True, help_text="What to watch: left, top, right and bottom, from 0 to 1.")
    corrections = models.JSONField(default=list, help_text="Marks by others that came with a sending back.")
    independent = models.BinaryField(
        null=True, help_text="The marks as first submitted, before anyone else's or a comment could be seen."
    )
    seconds = models.PositiveIntegerField(default=0, help_text="Active time in the workbench.")
    assigned = models.BooleanField(default=False, help_text="Held with no end.")
    held_until = models.DateTimeField(null=True)
    submitted_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["clip", "author", "is_review"], name="one_annotation_per_person")
        ]
        indexes = [
            models.Index(fields=["dataset", "state", "author", "is_review"]),
            models.Index(fields=["dataset", "author", "seconds", "submitted_at", "is_review"]),
        ]

    def __str__(self) -> str:
        return f"{self.clip} by {self.author}"


class Pair(models.Model):
    """How two people's independent marks on one clip compare, under the dataset's tolerance."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="+")
    first = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    second = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    count_difference = models.PositiveIntegerField(null=True, help_text="Null where either has no count.")
    matched = models.PositiveIntegerField(help_text="The marks of both that have a partner.")
    marks = models.PositiveIntegerField()
    suggested = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.first} and {self.second} on {self.clip}"


class Event(models.TextChoices):
    SAVED = "saved"
    REFUSED = "refused"  # it was stale, or the clip was locked
    RETURNED = "returned"  # a reviewer's edits, which came with the work when it was sent back
    ACCEPTED = "accepted"  # the clip's labels, as they stood when it was reopened


class Revision(models.Model):
    """Marks as they once were. Rows are only ever added."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="revisions")
    author = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    version = models.PositiveIntegerField()
    event = models.CharField(max_length=10, choices=Event)
    marks = models.BinaryField()
    action = models.ForeignKey(Action, models.SET_NULL, null=True, related_name="+", db_index=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.clip}, version {self.version}"


class CommentState(models.TextChoices):
    NEW = "new"
    READ = "read"  # its labeller has opened the clip since
    MENDED = "mended"  # its labeller has submitted the clip again since


class Comment(models.Model):
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    frame = models.PositiveIntegerField()
    text = models.TextField()
    state = models.CharField(max_length=10, choices=CommentState, default=CommentState.NEW)

    class Meta:
        ordering = ["frame", "pk"]

    def __str__(self) -> str:
        return self.text


class Suggestion(models.Model):
    """What a model makes of a clip. Nothing turns it into labels but a person."""

    clip = models.OneToOneField(Clip, models.CASCADE, primary_key=True, related_name="suggestion")
    inputs = models.CharField(max_length=200, help_text="Names the poses, video and model it came from.")
    model = models.CharField(max_length=80)
    action = models.CharField(max_length=80, blank=True, help_text="The model's guess.")
    repetitions = models.JSONField(help_text="By the action it was told; under the empty name, told none.")
    certainty = models.FloatField(help_text="From 0 to 1.")
    count = models.PositiveIntegerField(
        default=0, help_text="For sorting: told the action the clip had then."
    )
    curve = models.JSONField(
        default=list, help_text="The movement in few points, from 0 to 100; -1 for a gap."
    )

    class Meta:
        # Sorting a dataset's clips reads this index alone.
        indexes = [models.Index(fields=["clip", "count", "certainty"])]

    def __str__(self) -> str:
        return f"{self.model} on {self.clip}"
