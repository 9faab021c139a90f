"""The first account, guests, disabling, and API tokens."""

import secrets

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from replab_accounts.models import ApiToken, Guest
from replab_core.digest import sha256_of
from replab_core.errors import UserError
from replab_jobs.services import cancel


def setup_token() -> str | None:
    """The secret of the link that creates the owner's account, for as long as there is no account."""
    if User.objects.exists():
        return None
    return salted_hmac("setup", "owner", algorithm="sha256").hexdigest()[:32]


def is_setup_token(token: str) -> bool:
    expected = setup_token()
    return expected is not None and constant_time_compare(token, expected)


def is_guest(user: User) -> bool:
    return not user.is_superuser and Guest.objects.filter(user=user).exists()


def set_guest(user: User, guest: bool) -> None:
    if guest:
        Guest.objects.get_or_create(user=user)
    else:
        Guest.objects.filter(user=user).delete()


def require_own_work(user: User) -> None:
    """For what takes disk or workers outside any dataset that the person is a member of."""
    if is_guest(user):
        raise PermissionDenied(
            "This account is a guest's, which cannot start datasets or count videos. "
            "Ask for an invitation to a dataset, or ask the installation's owner."
        )


@transaction.atomic
def disable_account(user: User) -> None:
    """Its sessions, tokens and links stop working, and its jobs are cancelled. All that it made stays."""
    if user.is_superuser:
        raise UserError("The installation's owner cannot be disabled.")
    user.is_active = False
    user.save(update_fields=["is_active"])
    cancel(user.jobs.all())


def enable_account(user: User) -> None:
    user.is_active = True
    user.save(update_fields=["is_active"])


def new_secret() -> str:
    return secrets.token_hex(24)


def digest_of(secret: str) -> str:
    """What is stored in place of a token's or a link's secret."""
    return sha256_of(secret.encode())


def create_api_token(user: User, name: str) -> tuple[ApiToken, str]:
    """The token and its secret, which cannot be shown again."""
    secret = new_secret()
    return ApiToken.objects.create(user=user, name=name, digest=digest_of(secret)), secret


def find_api_token(secret: str) -> ApiToken | None:
    return (
        ApiToken.objects.select_related("user").filter(digest=digest_of(secret), user__is_active=True).first()
    )
