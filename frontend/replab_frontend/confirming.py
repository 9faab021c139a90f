"""Ask before a change that cannot be undone. The server asks, so no script has to have loaded."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from replab_core.digest import sha256_of
from replab_frontend.pages import previous_page

_OWN_FIELDS = ("csrfmiddlewaretoken", "confirmed", "came_from")


def ask_first(request: HttpRequest, question: str, *, button: str, detail: str = "") -> HttpResponse | None:
    """A page that asks the question and posts the same form again, or None once it has been answered.

    An answer holds only for the words that were shown. So say in them what is at stake, such as the number
    of clips: if that has changed by the time of the answer, the person is asked again.
    """
    shown = sha256_of(f"{question}\n{detail}".encode())
    if request.POST.get("confirmed") == shown:
        return None
    fields = []
    for name, values in request.POST.lists():
        if name not in _OWN_FIELDS:
            fields += [(name, value) for value in values]
    context = {
        "question": question,
        "detail": detail,
        "button": button,
        "fields": fields,
        "shown": shown,
        "has_changed": "confirmed" in request.POST,
        "came_from": previous_page(request),
    }
    return render(request, "confirm.html", context)
