"""Every form and link on every page, with each awkward value in each field: none gives a server error."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.test import Client
from django.urls import resolve, reverse

from tests.support.awkward import AWKWARD_TEXT
from tests.support.routes import page_addresses
from tests.support.world import undone


@dataclass
class Form:
    method: str
    address: str
    values: dict = field(default_factory=dict)
    buttons: list = field(default_factory=list)


class FormFinder(HTMLParser):
    """A link with a query counts as a form. A field with no value is given one, to get past `required`."""

    def __init__(self, address):
        super().__init__()
        self.address, self.forms, self.form, self.select = address, [], None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "a" and (query := urlsplit(given.get("href", "")).query):
            self.forms.append(Form("get", self.path_of(given["href"]), dict(parse_qsl(query))))
        elif tag == "form":
            self.form = Form(given.get("method", "get"), self.path_of(given.get("action", "")))
            self.forms.append(self.form)
        elif tag == "option" and self.select and given.get("value"):
            self.form.values[self.select] = given["value"]
        elif self.form and given.get("name") not in (None, "csrfmiddlewaretoken"):
            self.select = given["name"] if tag == "select" else None
            if tag == "button":
                self.form.buttons.append({given["name"]: given.get("value", "")})
            elif given.get("type") != "file":
                self.form.values[given["name"]] = given.get("value") or "1"

    def handle_endtag(self, tag):
        if tag == "form":
            self.form = self.select = None

    def path_of(self, link):
        return urlsplit(urljoin(self.address, link)).path


def test_no_form_gives_a_server_error(world, owner):
    owner.is_superuser = True
    owner.save()
    client = Client(raise_request_exception=False)
    client.force_login(owner)
    forms = {}
    for address in page_addresses(world):
        finder = FormFinder(address)
        response = client.get(address)
        if response.status_code == 200 and "html" in response["Content-Type"]:
            finder.feed(response.text)
        for form in finder.forms:
            forms[form.method, resolve(form.address).url_name, *form.values] = form

    errors, statuses = [], []
    for form in forms.values():
        if form.address == reverse("change-password"):  # a new password would sign this client out
            continue
        values = form.values | (form.buttons[0] if form.buttons else {})
        for name in values:
            for text in AWKWARD_TEXT:
                with undone():
                    response = getattr(client, form.method)(form.address, values | {name: text})
                statuses.append(response.status_code)
                if response.status_code >= 500:
                    cause = response.exc_info[1]
                    errors.append(f"{form.method} {form.address} {name}={text!a:.24}: {cause!a:.200}")
    assert not errors, "\n".join(errors)
    assert len(statuses) > 400
    assert sum(status < 400 for status in statuses) > len(statuses) / 4  # they got as far as the views
    assert client.get("/").status_code == 200  # it was signed in to the end
