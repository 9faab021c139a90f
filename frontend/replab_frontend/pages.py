"""What the page views share."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.middleware import HtmxDetails

from replab_core.errors import UserError
from replab_datasets.access import require
from replab_datasets.models import Dataset, Role

# Name, title, route, and the role that may open it.
TABS = (
    ("clips", "Clips", "clips", Role.VIEWER),
    ("import", "Import", "import", Role.REVIEWER),
    ("youtube", "YouTube", "downloads", Role.VIEWER),
    ("labelling", "Labelling", "labelling", Role.VIEWER),
    ("audit", "Audit", "audit", Role.VIEWER),
    ("releases", "Releases", "releases", Role.VIEWER),
    ("runs", "Runs", "runs", Role.VIEWER),
    ("leaderboard", "Leaderboard", "latest-leaderboard", Role.VIEWER),
    ("members", "Members", "members", Role.VIEWER),
    ("settings", "Settings", "dataset-settings", Role.OWNER),
)


class Request(HttpRequest):
    """A request once the middleware has seen it."""

    user: User
    htmx: HtmxDetails


def render_in(request: Request, dataset: Dataset, template: str, context: dict[str, Any]) -> HttpResponse:
    """For a template that extends `datasets/base.html`. It can ask `may.label`, `may.review`, `may.own`."""
    role = require(request.user, dataset)
    needs = {"label": Role.LABELLER, "review": Role.REVIEWER, "own": Role.OWNER}
    may = {verb: role.includes(needed) for verb, needed in needs.items()}
    tabs = [(name, title, route) for name, title, route, needed in TABS if role.includes(needed)]
    return render(request, template, {"dataset": dataset, "may": may, "tabs": tabs, **context})


def previous_page(request: HttpRequest) -> str:
    """The page that holds the form which was sent, also where a question came in between."""
    page = request.POST.get("came_from") or request.headers.get("Referer", "")
    return page if url_has_allowed_host_and_scheme(page, request.get_host()) else reverse("dashboard")


def go_back(request: HttpRequest) -> HttpResponse:
    return HttpResponseRedirect(previous_page(request))


def posted(request: HttpRequest) -> Any:
    """A form's data: an empty POST still binds the form, so that it says what is missing."""
    return request.POST if request.method == "POST" else None


def ids_in(values: Iterable[str]) -> list[int]:
    """The posted values that a row's id can be."""
    return [int(value) for value in values if re.fullmatch("[0-9]{1,18}", value)]


def show_secret(request: HttpRequest, secret: str, explanation: str) -> None:
    """Shows it once, on the next page. Redirect to that page, so that a reload makes no second secret."""
    request.session["secret"] = {"text": secret, "explanation": explanation}


def secret_to_show(request: HttpRequest) -> dict[str, str] | None:
    """Give it to `parts/secret.html` as `secret`."""
    return request.session.pop("secret", None)


@contextmanager
def form_errors(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        form.add_error(None, str(error))


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    """Show it with `parts/pages.html`."""
    return Paginator(rows, size).get_page(request.GET.get("page"))
