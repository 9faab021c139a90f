"""The first account, and API tokens."""

import secrets

from django.contrib.auth.models import User
from django.utils.crypto import constant_time_compare, salted_hmac

from replab_accounts.models import ApiToken
from replab_core.digest import sha256_of


def setup_token() -> str | None:
    """The secret of the link that creates the owner's account, for as long as there is no account."""
    return (
        None if User.objects.exists() else salted_hmac("setup", "owner", algorithm="sha256").hexdigest()[:32]
    )


def is_setup_token(token: str) -> bool:
    expected = setup_token()
    return expected is not None and constant_time_compare(token, expected)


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
