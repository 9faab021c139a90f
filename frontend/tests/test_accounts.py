import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from replab_accounts import services as accounts
from replab_datasets.models import Invitation, Role
from replab_datasets.services import membership
from replab_datasets.services.datasets import create_dataset
from tests.support import PASSWORD

pytestmark = pytest.mark.django_db


def account(name, password=PASSWORD):
    return {"username": name, "password1": password, "password2": password}


def secret_on(response):
    return re.search(r'class="secret">([^<]+)<', response.text)[1]


def test_the_setup_link_makes_one_owner_and_then_stops_working(client):
    link = f"/setup/{accounts.setup_token()}/"
    assert client.post("/setup/guess/", account("guesser")).status_code == 404
    assert "too common" in client.post(link, account("first", "password")).text
    assert client.post(link, account("first")).status_code == 302
    assert Client().post(link, account("second")).status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]


def test_an_invitation_lets_one_person_join_with_its_role(site, dataset):
    link = secret_on(site.post(f"/datasets/{dataset.pk}/members/", {"role": "reviewer"}))
    assert Client().post(link, account("invited")).url == f"/datasets/{dataset.pk}/"
    assert dataset.members.get(user__username="invited").role == "reviewer"
    assert Client().post(link, account("another")).status_code == 404


def test_an_invitation_expires_and_never_lowers_a_role(site, dataset):
    site.post(f"/join/{membership.invite(dataset, Role.VIEWER)}/")
    assert dataset.members.get().role == "owner"
    link = f"/join/{membership.invite(dataset, Role.VIEWER)}/"
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().get(link).status_code == 404


def test_the_only_owner_cannot_step_down(api, dataset, make_user):
    own = f"/api/datasets/{dataset.pk}/members/{dataset.members.get().pk}/"
    assert api.put(own, {"role": "viewer"}).status_code == 400
    make_user("second", dataset, Role.OWNER)
    assert api.put(own, {"role": "viewer"}).status_code == 200


def test_an_owner_resets_the_password_of_their_labeller(site, dataset, make_user):
    labeller = make_user("labeller", dataset)
    link = secret_on(site.post(f"/datasets/{dataset.pk}/members/", {"reset": "labeller"}))
    browser = Client()
    browser.post(
        browser.get(link).url, {"new_password1": "a-new-secret-7", "new_password2": "a-new-secret-7"}
    )
    labeller.refresh_from_db()
    assert labeller.check_password("a-new-secret-7")
    assert "no longer works" in Client().get(link, follow=True).text


def test_an_owner_cannot_take_over_an_account_that_reaches_other_datasets(site, dataset, make_user):
    create_dataset("private", make_user("colleague", dataset))
    page = site.post(f"/datasets/{dataset.pk}/members/", {"reset": "colleague"}, follow=True).text
    assert "rights beyond your datasets" in page
    assert "/reset/" not in page


def test_a_token_works_until_it_is_revoked(site, owner):
    script = APIClient(HTTP_AUTHORIZATION=f"Token {secret_on(site.post('/account/', {'name': 'script'}))}")
    assert script.get("/api/datasets/").status_code == 200
    site.post(f"/account/tokens/{owner.api_tokens.get().pk}/revoke/")
    assert script.get("/api/datasets/").status_code == 401


def test_guessing_a_password_pauses_signing_in_to_that_account_alone(client, owner, make_user, settings):
    for _ in range(settings.AXES_FAILURE_LIMIT):
        client.post("/sign-in/", {"username": "owner", "password": "guess"})
    assert client.post("/sign-in/", {"username": "owner", "password": PASSWORD}).status_code == 429
    make_user("colleague")
    assert client.post("/sign-in/", {"username": "colleague", "password": PASSWORD}).status_code == 302
