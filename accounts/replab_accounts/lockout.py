"""How many wrong passwords pause signing in. django-axes counts them for each account and address."""

from typing import Any

from axes.helpers import get_client_username
from axes.models import AccessAttempt
from django.conf import settings
from django.db.models import Sum
from django.db.models.functions import Least
from django.http import HttpRequest
from django.utils import timezone

FROM_ONE_ADDRESS = 10
FROM_ALL_ADDRESSES = 100
"""A proxy that passes X-Forwarded-For on unchanged lets a guesser claim a new address each time."""


def failure_limit(request: HttpRequest, credentials: dict[str, Any] | None) -> int:
    """For one address. A limit of 0 pauses signing in to the account from all of them."""
    recent = AccessAttempt.objects.filter(
        username=get_client_username(request, credentials),
        attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME,
    )
    # Attempts from an address that is paused already are refused unchecked, so they are not guesses.
    guesses = recent.aggregate(guesses=Sum(Least("failures_since_start", FROM_ONE_ADDRESS), default=0))
    return FROM_ONE_ADDRESS if guesses["guesses"] < FROM_ALL_ADDRESSES else 0
