from django.contrib.auth.models import User
from django.db import models


class ApiToken(models.Model):
    """Only its secret's hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Guest(models.Model):
    """An account that may not start datasets or count videos: an entrant's, or one with no dataset left."""

    user = models.OneToOneField(User, models.CASCADE, related_name="guest")

    def __str__(self) -> str:
        return str(self.user)
