import errno
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from replab_core.errors import UserError
from replab_datasets.storage import MissingFile
from replab_frontend.pages import go_back
from replab_jobs.requesters import Requester, asked_by

View = Callable[[HttpRequest], HttpResponse]


class RequestGuardMiddleware(MiddlewareMixin):
    """Refuses a body that is too large before any of it is read, and text that no database can hold."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        length = request.META.get("CONTENT_LENGTH") or "0"
        if length.isdigit() and int(length) > settings.REPLAB_MAX_UPLOAD_BYTES:
            limit = settings.REPLAB_MAX_UPLOAD_BYTES >> 30
            return JsonResponse({"detail": f"An upload can be {limit} GB at most."}, status=413)
        if "%00" in request.get_full_path():
            return JsonResponse({"detail": "An address cannot hold a null character."}, status=400)
        return None


def _refusal(request: HttpRequest, problem: str, status: int) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": problem}, status=status)
    return render(request, "400.html", {"exception": problem}, status=status)


def requester_middleware(get_response: View) -> View:
    """Every job that a request queues is recorded as its account's."""

    def respond(request: HttpRequest) -> HttpResponse:
        with asked_by(lambda: Requester(request.user.pk, is_limited=not request.user.is_superuser)):
            return get_response(request)

    return respond


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: Any, view_func: Callable[..., Any]) -> Any:
        # Otherwise htmx would put the sign-in page inside the part that it was refreshing.
        return (
            HttpResponseClientRefresh() if request.htmx else super().handle_no_permission(request, view_func)
        )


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
