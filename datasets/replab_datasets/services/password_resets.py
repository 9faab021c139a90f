"""Links that let a person choose a new password. Each is checked against its maker's rights when used."""

from datetime import timedelta

from axes.utils import reset as end_pause
from django.contrib.auth.models import User
from django.core import signing
from django.db import transaction
from django.utils.crypto import salted_hmac

from replab_core.errors import UserError
from replab_datasets.models import Role

LIFETIME = timedelta(days=1)
_SALT = "password reset"


def may_reset_password(maker: User, person: User) -> bool:
    """Whoever resets a password can sign in with it, so the account must be wholly in their care."""
    if not (maker.is_active and person.is_active):
        return False
    if maker.is_superuser:
        return True
    owned = maker.memberships.filter(role=Role.OWNER).values("dataset")
    in_their_care = person.memberships.filter(dataset__in=owned).exclude(role=Role.OWNER)
    is_in_their_team = in_their_care.exclude(role=Role.ENTRANT).exists()
    has_other_rights = person.is_superuser or person.memberships.exclude(pk__in=in_their_care).exists()
    return is_in_their_team and not has_other_rights


def make_reset_token(maker: User, person: User) -> str:
    if not person.is_active:
        raise UserError(f"The account of {person} is disabled.")
    if not may_reset_password(maker, person):
        raise UserError(
            f"{person} is an entrant or has rights beyond your datasets, "
            "so ask the installation's owner to do this."
        )
    return signing.dumps([maker.pk, person.pk, _password_stamp(person)], salt=_SALT)


def person_to_reset(token: str) -> User | None:
    try:
        maker_id, person_id, stamp = signing.loads(token, salt=_SALT, max_age=LIFETIME)
        maker, person = User.objects.get(pk=maker_id), User.objects.get(pk=person_id)
    except signing.BadSignature, User.DoesNotExist:
        return None
    return person if stamp == _password_stamp(person) and may_reset_password(maker, person) else None


@transaction.atomic
def reset_password(person: User, password: str) -> None:
    """Whoever had the old password may have made API tokens with it, so those go too."""
    person.set_password(password)
    person.save(update_fields=["password"])
    person.api_tokens.all().delete()
    end_pause(username=person.username)


def _password_stamp(person: User) -> str:
    """It changes with the password, so a link works once."""
    return salted_hmac(_SALT, person.password, algorithm="sha256").hexdigest()[:16]
