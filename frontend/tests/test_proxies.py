"""RepLab behind a proxy, as the environment variables set it up."""

import re
import runpy

import pytest
from django.test import Client

import replab.settings
from replab_accounts import lockout
from replab_core.errors import UserError
from tests.support import PASSWORD

CHANGED = ("ALLOWED_HOSTS", "CSRF_TRUSTED_ORIGINS", "REPLAB_URL", "REPLAB_OTHER_HOSTS", "REPLAB_PROXIES")


@pytest.fixture
def configure(settings, monkeypatch, owner):
    def with_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        found = runpy.run_path(replab.settings.__file__)
        for name, value in found.items():
            if name in CHANGED or name.startswith("SECURE_"):
                setattr(settings, name, value)

    return with_variables


def sign_in(password, sender):
    headers = {"Host": "127.0.0.1:8000", "X-Forwarded-Proto": "https", "X-Forwarded-For": sender}
    return Client(headers=headers).post("/sign-in/", {"username": "owner", "password": password}).status_code


@pytest.mark.parametrize(
    ("variables", "host", "origin"),
    [
        ({"REPLAB_ALLOWED_HOSTS": "lab.test", "REPLAB_HTTPS": "1"}, "127.0.0.1:8000", "https://lab.test"),
        ({"REPLAB_URL": "https://lab.test:8443/"}, "lab.test", "https://lab.test:8443"),
        ({"REPLAB_URL": "https://lab.test", "REPLAB_ALLOWED_HOSTS": "b.test"}, "b.test", "https://b.test"),
    ],
)
def test_signing_in_works_and_links_have_the_public_address(configure, dataset, variables, host, origin):
    configure(**variables)
    browser = Client(enforce_csrf_checks=True, headers={"Host": host, "X-Forwarded-Proto": "https"})

    def post(page, origin, **fields):
        token = re.search(r'name="csrf-token" content="(\w+)"', browser.get(page).text)[1]
        return browser.post(page, {"csrfmiddlewaretoken": token, **fields}, headers={"Origin": origin})

    assert post("/sign-in/", "https://elsewhere.test", username="owner", password=PASSWORD).status_code == 403
    assert post("/sign-in/", origin, username="owner", password=PASSWORD).status_code == 302
    members = post(f"/datasets/{dataset.pk}/members/", origin, role="viewer").url
    assert f">{origin}/join/" in browser.get(members).text


def test_one_persons_wrong_passwords_lock_nobody_else_out(configure):
    configure(REPLAB_HTTPS="1")
    for claimed in range(10):
        sign_in("guess", f"198.51.100.{claimed}, 192.0.2.1")
    assert (sign_in(PASSWORD, "192.0.2.1"), sign_in(PASSWORD, "192.0.2.2")) == (429, 302)


def test_with_no_proxy_a_claimed_address_counts_for_nothing(configure):
    configure()
    for claimed in range(10):
        sign_in("guess", f"192.0.2.{claimed}")
    assert sign_in(PASSWORD, "192.0.2.99") == 429


def test_guesses_from_ever_new_addresses_are_limited_too(configure, monkeypatch):
    configure(REPLAB_HTTPS="1")
    monkeypatch.setattr(lockout, "FROM_ALL_ADDRESSES", 15)
    for _ in range(16):
        sign_in("guess", "192.0.2.200")
    assert sign_in(PASSWORD, "192.0.2.99") == 302
    for claimed in range(5):
        sign_in("guess", f"192.0.2.{claimed}")
    assert sign_in(PASSWORD, "192.0.2.99") == 429


def test_an_address_without_its_scheme_is_refused_by_name(configure):
    with pytest.raises(UserError, match="REPLAB_URL is an address such as"):
        configure(REPLAB_URL="lab.test")
