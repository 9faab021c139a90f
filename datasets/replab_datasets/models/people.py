from django.contrib.auth.models import User
from django.db import models

from replab_datasets.models.datasets import Dataset


class Role(models.TextChoices):
    """In rising order: each may do all that the ones before it may."""

    ENTRANT = "entrant"  # takes part in an open challenge, and sees nothing else of the dataset
    VIEWER = "viewer"
    LABELLER = "labeller"
    REVIEWER = "reviewer"
    OWNER = "owner"

    def includes(self, other: Role) -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class Member(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_role_per_dataset")]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"


class Invitation(models.Model):
    """A link that lets one person join. Only its secret's hash is kept."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(
        User, models.CASCADE, null=True, related_name="+", help_text="It works only while they are an owner."
    )
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.role} of {self.dataset}"
