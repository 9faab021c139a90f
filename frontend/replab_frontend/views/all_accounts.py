"""The page on which the installation's owner looks after everyone's accounts."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from replab_accounts import services
from replab_core.errors import UserError
from replab_datasets.access import require_installation_owner
from replab_datasets.services.usage import accounts_with_usage, disk_use
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, go_back, page_of, secret_to_show
from replab_frontend.views.accounts import show_reset_link
from replab_jobs.services import cancel


@never_cache
def accounts(request: Request) -> HttpResponse:
    require_installation_owner(request.user)
    matching = accounts_with_usage().filter(username__icontains=request.GET.get("search", "").strip())
    page = page_of(request, matching)
    bytes_of, measuring = disk_use()
    secret = secret_to_show(request)
    context = {
        "page": page,
        "rows": [(account, bytes_of.get(account.pk)) for account in page],
        "measuring": None if secret else measuring,  # its end reloads the page, which would lose the secret
        "secret": secret,
    }
    return render(request, "accounts/accounts.html", context)


@require_POST
def change_account(request: Request, user_id: int) -> HttpResponse:
    require_installation_owner(request.user)
    person = get_object_or_404(User, pk=user_id)
    match request.POST.get("change"):
        case "disable":
            detail = "They are locked out, their links stop working and their jobs end. Their work stays."
            if asking := ask_first(request, f"Disable {person}?", button="Disable", detail=detail):
                return asking
            services.disable_account(person)
            messages.success(request, f"{person} is disabled.")
        case "enable":
            services.enable_account(person)
            messages.success(request, f"{person} can sign in again.")
        case "cancel-jobs":
            if asking := ask_first(request, f"Cancel every job of {person}?", button="Cancel the jobs"):
                return asking
            messages.success(request, f"Cancelled {cancel(person.jobs.all()):,} of the jobs of {person}.")
        case "make-guest":
            services.set_guest(person, True)
        case "end-guest":
            services.set_guest(person, False)
        case "reset":
            show_reset_link(request, person)
        case _:
            raise UserError("Choose what to do with the account.")
    return go_back(request)


urlpatterns = [
    path("accounts/", accounts, name="accounts"),
    path("accounts/<id:user_id>/", change_account, name="change-account"),
]
