from django.contrib import messages
from django.contrib.auth.tokens import default_token_generator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.utils.http import urlsafe_base64_encode
from django.views.decorators.http import require_POST

from replab_core.errors import UserError
from replab_datasets.access import dataset_for
from replab_datasets.models import Dataset, Role
from replab_datasets.services import membership
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, render_in


def _page(request: Request, dataset: Dataset, link: str = "", link_use: str = "") -> HttpResponse:
    context = {
        "tab": "members",
        "members": dataset.members.select_related("user").order_by("user__username"),
        "invitations": membership.open_invitations().filter(dataset=dataset).order_by("pk"),
        "roles": Role.values,
        "link": link and request.build_absolute_uri(link),
        "link_use": link_use,
    }
    return render_in(request, dataset, "datasets/members.html", context)


def _posted_role(request: Request) -> Role:
    if request.POST.get("role") not in Role.values:
        raise UserError("Choose a role.")
    return Role(request.POST["role"])


def members(request: Request, dataset_id: int) -> HttpResponse:
    if request.method != "POST":
        return _page(request, dataset_for(request.user, dataset_id))
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    if "reset" in request.POST:
        return _reset_password(request, dataset)
    role = _posted_role(request)
    link = reverse("join", args=[membership.invite(dataset, role)])
    return _page(request, dataset, link, f"It lets one person join as {role}, within a week.")


def _reset_password(request: Request, dataset: Dataset) -> HttpResponse:
    person = get_object_or_404(dataset.members, user__username=request.POST["reset"]).user
    if not membership.may_reset_password(request.user, person):
        raise UserError(
            f"{person} has rights beyond your datasets, so ask the installation's owner to do this."
        )
    arguments = [urlsafe_base64_encode(str(person.pk).encode()), default_token_generator.make_token(person)]
    link = reverse("reset-password", args=arguments)
    return _page(request, dataset, link, f"It lets {person} choose a new password, within a day.")


@require_POST
def change_member(request: Request, dataset_id: int, member_id: int) -> HttpResponse:
    member = get_object_or_404(dataset_for(request.user, dataset_id, Role.OWNER).members, pk=member_id)
    role = None if "remove" in request.POST else _posted_role(request)
    if role is None:
        question = f"Remove {member.user} from {member.dataset}?"
        detail = "Their annotations stay. To come back, they need a new invitation."
        if asking := ask_first(request, question, button="Remove", detail=detail):
            return asking
    membership.set_role(member, role)
    messages.success(request, f"{member.user} is now {role or 'no longer a member'}.")
    return redirect("dashboard") if member.user == request.user else redirect("members", dataset_id)


@require_POST
def withdraw_invitation(request: Request, dataset_id: int, invitation_id: int) -> HttpResponse:
    dataset_for(request.user, dataset_id, Role.OWNER).invitations.filter(pk=invitation_id).delete()
    return redirect("members", dataset_id)


urlpatterns = [
    path("datasets/<id:dataset_id>/members/", members, name="members"),
    path("datasets/<id:dataset_id>/members/<id:member_id>/", change_member, name="change-member"),
    path(
        "datasets/<id:dataset_id>/invitations/<id:invitation_id>/withdraw/",
        withdraw_invitation,
        name="withdraw-invitation",
    ),
]
