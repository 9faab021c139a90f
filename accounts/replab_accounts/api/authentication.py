from django.contrib.auth.models import User
from rest_framework import authentication, exceptions

from replab_accounts.models import ApiToken
from replab_accounts.services import find_api_token


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = find_api_token(key)
        if token is None:
            raise exceptions.AuthenticationFailed(
                "This token is not known. It may have been revoked, or its account disabled."
            )
        return token.user, token
