"""Members and invitations."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from replab_accounts.services import digest_of, new_secret, set_guest
from replab_core.errors import Conflict, UserError
from replab_datasets.models import Dataset, Invitation, Member, Role

INVITATION_LIFETIME = timedelta(days=7)


def invite(dataset: Dataset, role: Role, by: User | None = None) -> str:
    """The secret of a link that lets one person join."""
    secret = new_secret()
    dataset.invitations.create(
        role=role, created_by=by, digest=digest_of(secret), expires_at=timezone.now() + INVITATION_LIFETIME
    )
    return secret


def open_invitations() -> QuerySet[Invitation]:
    """Those that have not expired, and whose maker could still make them."""
    owns_it = Member.objects.filter(dataset=OuterRef("dataset"), user=OuterRef("created_by"), role=Role.OWNER)
    may_invite = Q(created_by__is_active=True) & (Q(created_by__is_superuser=True) | Exists(owns_it))
    return Invitation.objects.filter(
        may_invite | Q(created_by=None), expires_at__gt=timezone.now(), dataset__being_deleted=False
    )


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().select_related("dataset").filter(digest=digest_of(secret)).first()


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    """A member keeps the role that they have, if it is the higher one."""
    deleted, _ = open_invitations().filter(pk=invitation.pk).delete()
    if not deleted:
        raise Conflict("This invitation has just been used. Ask for a new one.")
    member, _ = invitation.dataset.members.get_or_create(user=user, defaults={"role": invitation.role})
    if not Role(member.role).includes(Role(invitation.role)):
        set_role(member, Role(invitation.role))
    if invitation.role != Role.ENTRANT:
        set_guest(user, False)


@transaction.atomic
def set_role(member: Member, role: Role | None) -> None:
    """None removes the member. Their annotations stay. Someone left with no dataset becomes a guest."""
    owners = member.dataset.members.select_for_update().filter(role=Role.OWNER)
    if role != Role.OWNER and [owner.pk for owner in owners] == [member.pk]:
        raise UserError(f"{member.user} is the only owner of {member.dataset}. Make someone else one first.")
    if member.role == Role.OWNER and role != Role.OWNER:
        member.dataset.invitations.filter(created_by=None).delete()  # any of these may be theirs
    was_in_the_team = member.role != Role.ENTRANT
    if role is None:
        member.delete()
    else:
        member.role = role
        member.save(update_fields=["role"])
    is_in_a_team = member.user.memberships.exclude(role=Role.ENTRANT).exists()
    if was_in_the_team or is_in_a_team:  # losing only an entrant's role makes nobody a guest
        set_guest(member.user, not is_in_a_team)
