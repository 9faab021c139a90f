import errno
import ipaddress
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import split_domain_port, validate_host
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import HttpResponseClientRefresh

from replab_accounts.input_checks import check_input
from replab_core.errors import UserError
from replab_datasets.storage import MissingFile
from replab_frontend.pages import go_back, previous_page
from replab_jobs.requesters import Requester, asked_by

View = Callable[[HttpRequest], HttpResponse]


class ProxyMiddleware(MiddlewareMixin):
    """Behind a proxy, gives a request the address of its sender and the host that they asked for."""

    def process_request(self, request: HttpRequest) -> None:
        is_forwarded = "X-Forwarded-For" in request.headers or "X-Forwarded-Proto" in request.headers
        if not (settings.REPLAB_PROXIES and is_forwarded):
            return
        # Each proxy adds an address at the end. Whatever stands before those is the sender's own claim.
        forwarded = request.headers.get("X-Forwarded-For", "").split(",")
        added_by_proxies = forwarded[-settings.REPLAB_PROXIES :]
        with suppress(ValueError):
            request.META["REMOTE_ADDR"] = str(ipaddress.ip_address(added_by_proxies[0].strip()))
        # Unless it is told otherwise, nginx sends the host that it forwards to.
        name, _ = split_domain_port(request.headers.get("Host", ""))
        if settings.REPLAB_URL and not validate_host(name, settings.REPLAB_OTHER_HOSTS):
            request.META["HTTP_HOST"] = urlsplit(settings.REPLAB_URL).netloc


class RequestGuardMiddleware(MiddlewareMixin):
    """Refuses a body that is too large before any of it is read, and text that no database can hold."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        length = request.META.get("CONTENT_LENGTH") or "0"
        if length.isdigit() and int(length) > settings.REPLAB_MAX_UPLOAD_BYTES:
            limit = settings.REPLAB_MAX_UPLOAD_BYTES // 2**30
            return JsonResponse({"detail": f"An upload can be {limit} GB at most."}, status=413)
        return None

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        try:
            check_input(request.path, "The address")
            check_input(request.GET)
            if not _is_api(request):  # the API reads a body only once it knows who sent it
                check_input(request.POST)
        except UserError as error:
            return _refusal(request, str(error), 400)
        return None


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def _refusal(request: HttpRequest, problem: str, status: int) -> HttpResponse:
    if _is_api(request):
        return JsonResponse({"detail": problem}, status=status)
    return render(request, "400.html", {"exception": problem}, status=status)


def requester_middleware(get_response: View) -> View:
    """Every job that a request queues is recorded as its account's."""

    def respond(request: HttpRequest) -> HttpResponse:
        with asked_by(lambda: Requester(request.user.pk, is_limited=not request.user.is_superuser)):
            return get_response(request)

    return respond


def vary_middleware(get_response: View) -> View:
    """One address can give a page, or a part of it for htmx. Back must not show the part."""
    return vary_on_headers("HX-Request")(get_response)


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: Any, view_func: Callable[..., Any]) -> Any:
        if request.htmx:  # or it would put the sign-in page inside the part that it was refreshing
            return HttpResponseClientRefresh()
        if request.method != "POST":
            return super().handle_no_permission(request, view_func)
        # A form cannot be sent on through the sign-in page, so that leads back to the form.
        messages.warning(request, "You were signed out, so nothing was changed.")
        return redirect_to_login(previous_page(request))


class UserErrorMiddleware(MiddlewareMixin):
    """A refused button goes back to its page with the reason. Forms use `form_errors` instead."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            problem = "The server's disk is full, so this was not saved. Free some space, then try again."
            return _refusal(request, problem, 507)
        if isinstance(error, MissingFile):
            return _refusal(request, str(error), 503)
        if not isinstance(error, UserError):
            return None
        if request.method != "POST":
            return _refusal(request, str(error), 400)
        messages.error(request, str(error))
        return go_back(request)
