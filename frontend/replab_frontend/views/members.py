from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from replab_core.errors import UserError
from replab_datasets.access import dataset_for
from replab_datasets.models import Dataset, Role
from replab_datasets.services import membership
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, page_of, render_in, secret_to_show, show_secret
from replab_frontend.views.accounts import show_reset_link


@never_cache
def members(request: Request, dataset_id: int) -> HttpResponse:
    if request.method != "POST":
        return _page(request, dataset_for(request.user, dataset_id))
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    if "reset" in request.POST:
        member = get_object_or_404(dataset.members, user__username=request.POST["reset"])
        show_reset_link(request, member.user)
    else:
        role = _posted_role(request)
        secret = membership.invite(dataset, role, by=request.user)
        link = request.build_absolute_uri(reverse("join", args=[secret]))
        show_secret(request, link, f"This link lets one person join as {role}, within a week.")
    return redirect("members", dataset_id)


def _page(request: Request, dataset: Dataset) -> HttpResponse:
    team_first = dataset.members.alias(is_entrant=Q(role=Role.ENTRANT)).order_by(
        "is_entrant", "user__username"
    )
    invitations = membership.open_invitations().filter(dataset=dataset).select_related("created_by")
    context = {
        "tab": "members",
        "page": page_of(request, team_first.select_related("user")),
        "invitations": invitations.order_by("pk"),
        "roles": Role.values,
        "secret": secret_to_show(request),
    }
    return render_in(request, dataset, "datasets/members.html", context)


def _posted_role(request: Request) -> Role:
    if request.POST.get("role") not in Role.values:
        raise UserError("Choose a role.")
    return Role(request.POST["role"])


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
