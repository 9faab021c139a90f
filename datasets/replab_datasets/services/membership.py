"""Members, invitations and password resets."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from replab_accounts.services import digest_of, new_secret
from replab_core.errors import Conflict, UserError
from replab_datasets.models import Dataset, Invitation, Member, Role

INVITATION_LIFETIME = timedelta(days=7)


def invite(dataset: Dataset, role: Role) -> str:
    """The secret of a link that lets one person join."""
    secret = new_secret()
    dataset.invitations.create(
        role=role, digest=digest_of(secret), expires_at=timezone.now() + INVITATION_LIFETIME
    )
    return secret


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().select_related("dataset").filter(digest=digest_of(secret)).first()


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    """A member keeps the role that they have, if it is the higher one."""
    if not open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise Conflict("This invitation has just been used. Ask for a new one.")
    member, _ = invitation.dataset.members.get_or_create(user=user, defaults={"role": invitation.role})
    if not Role(member.role).includes(Role(invitation.role)):
        set_role(member, Role(invitation.role))


@transaction.atomic
def set_role(member: Member, role: Role | None) -> None:
    """None removes the member. Their annotations stay."""
    owners = member.dataset.members.select_for_update().filter(role=Role.OWNER)
    if role != Role.OWNER and [owner.pk for owner in owners] == [member.pk]:
        raise UserError(f"{member.user} is the only owner of {member.dataset}. Make someone else one first.")
    if role is None:
        member.delete()
    else:
        member.role = role
        member.save(update_fields=["role"])


def may_reset_password(owner: User, person: User) -> bool:
    """Whoever resets a password can sign in with it, so the account must be wholly in their care."""
    if owner.is_superuser:
        return True
    owned = owner.memberships.filter(role=Role.OWNER).values("dataset")
    beyond_reach = person.memberships.exclude(dataset__in=owned) | person.memberships.filter(role=Role.OWNER)
    return not person.is_superuser and not beyond_reach.exists()
