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
from tests.support.confirming import confirm

pytestmark = pytest.mark.django_db
NEW_PASSWORD = {"new_password1": "a-new-secret-7", "new_password2": "a-new-secret-7"}


def account(name, password=PASSWORD):
    return {"username": name, "password1": password, "password2": password}


def secret_from(client, page, **posted):
    return re.search(r'class="secret">([^<]+)<', client.post(page, posted, follow=True).text)[1]


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def test_the_setup_link_makes_one_owner_and_then_stops_working(client):
    link = f"/setup/{accounts.setup_token()}/"
    assert client.post("/setup/guess/", account("guesser")).status_code == 404
    assert "too common" in client.post(link, account("first", "password")).text
    assert client.post(link, account("first")).status_code == 302
    assert Client().post(link, account("second")).status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]


def test_an_invitation_lets_one_person_join_with_its_role(site, dataset):
    link = secret_from(site, f"/datasets/{dataset.pk}/members/", role="reviewer")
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


@pytest.mark.parametrize("fall", ["removed", "demoted", "disabled"])
def test_an_invitation_ends_with_its_makers_rights(dataset, make_user, api_as, fall):
    maker = make_user("co-owner", dataset, Role.OWNER)
    by_page = secret_from(signed_in(maker), f"/datasets/{dataset.pk}/members/", role="owner")
    by_api = api_as(maker).post(f"/api/datasets/{dataset.pk}/invitations/", {"role": "owner"}).json()["link"]
    assert [Client().get(link).status_code for link in (by_page, by_api)] == [200, 200]
    if fall == "disabled":
        accounts.disable_account(maker)
    else:
        membership.set_role(maker.memberships.get(), None if fall == "removed" else Role.REVIEWER)
    assert [Client().post(link, account("again")).status_code for link in (by_page, by_api)] == [404, 404]


def test_an_invitation_with_no_recorded_maker_ends_when_any_owner_goes(dataset, make_user):
    link = f"/join/{membership.invite(dataset, Role.OWNER)}/"
    assert Client().get(link).status_code == 200
    membership.set_role(make_user("co-owner", dataset, Role.OWNER).memberships.get(), None)
    assert Client().get(link).status_code == 404


def test_removing_a_member_is_asked_about_first(site, dataset, make_user):
    member = make_user("labeller", dataset).memberships.get()
    asked = site.post(f"/datasets/{dataset.pk}/members/{member.pk}/", {"remove": ""})
    assert "Remove labeller from lab?" in asked.text
    assert dataset.members.count() == 2
    User.objects.filter(username="labeller").update(username="renamed")
    asked_again = confirm(site, asked)
    assert "things have changed" in asked_again.text
    confirm(site, asked_again)
    assert dataset.members.count() == 1


def test_a_reset_names_the_account_warns_another_person_and_revokes_tokens(site, dataset, make_user, api_as):
    labeller = make_user("labeller", dataset)
    script, old_session = api_as(labeller), signed_in(labeller)
    link = secret_from(site, f"/datasets/{dataset.pk}/members/", reset="labeller")
    assert "You are signed in as owner, and this link is for labeller" in site.get(link).text
    page = Client().get(link).text
    assert "A new password for labeller" in page
    assert "You are signed in" not in page

    Client().post(link, NEW_PASSWORD)
    labeller.refresh_from_db()
    assert labeller.check_password(NEW_PASSWORD["new_password1"])
    assert (script.get("/api/datasets/").status_code, old_session.get("/").status_code) == (401, 302)
    assert "no longer works" in Client().get(link).text


@pytest.mark.parametrize("since", ["joined another", "was removed", "became an owner", "its maker left"])
def test_a_reset_link_is_checked_against_its_makers_rights_when_it_is_used(site, dataset, make_user, since):
    eve = make_user("eve", dataset)
    link = secret_from(site, f"/datasets/{dataset.pk}/members/", reset="eve")
    assert Client().get(link).status_code == 200
    if since == "joined another":
        create_dataset("private", make_user("alice")).members.create(user=eve, role=Role.VIEWER)
    elif since == "its maker left":
        dataset.members.filter(role=Role.OWNER).delete()
    else:
        membership.set_role(eve.memberships.get(), None if since == "was removed" else Role.OWNER)
    assert Client().post(link, NEW_PASSWORD).status_code == 404
    assert User.objects.get(pk=eve.pk).check_password(PASSWORD)


def test_a_challenges_owner_cannot_take_over_an_entrants_account(site, dataset, make_user):
    make_user("outsider", dataset, Role.ENTRANT)
    answer = site.post(f"/datasets/{dataset.pk}/members/", {"reset": "outsider"}, follow=True)
    assert [message.level_tag for message in answer.context["messages"]] == ["error"]
    assert "/reset/" not in answer.text


def test_a_reload_makes_no_second_invitation_or_token(site, dataset):
    for page, posted in (
        (f"/datasets/{dataset.pk}/members/", {"role": "viewer"}),
        ("/account/", {"name": "a"}),
    ):
        assert site.post(page, posted).url == page
        assert ['class="secret"' in site.get(page).text for _ in range(2)] == [True, False]


def test_an_entrant_is_a_guest_until_they_join_a_team_and_again_once_removed(dataset):
    Client().post(f"/join/{membership.invite(dataset, Role.ENTRANT)}/", account("newcomer"))
    newcomer = User.objects.get(username="newcomer")
    assert accounts.is_guest(newcomer)
    signed_in(newcomer).post(f"/join/{membership.invite(dataset, Role.VIEWER)}/")
    assert not accounts.is_guest(newcomer)
    membership.set_role(newcomer.memberships.get(), None)
    assert accounts.is_guest(newcomer)


def test_signing_in_after_sending_a_form_leads_back_to_the_form(client, owner, dataset):
    form = f"http://testserver/datasets/{dataset.pk}/settings/"
    sent = client.post(f"/datasets/{dataset.pk}/split/", headers={"Referer": form}, follow=True)
    assert "nothing was changed" in sent.text
    back = client.post("/sign-in/", {"username": "owner", "password": PASSWORD, "next": sent.context["next"]})
    assert back.url == form


def test_an_owner_cannot_take_over_an_account_that_reaches_other_datasets(site, dataset, make_user):
    create_dataset("private", make_user("colleague", dataset))
    page = site.post(f"/datasets/{dataset.pk}/members/", {"reset": "colleague"}, follow=True).text
    assert "rights beyond your datasets" in page
    assert "/reset/" not in page


def test_a_token_works_until_it_is_revoked(site, owner):
    script = APIClient(HTTP_AUTHORIZATION=f"Token {secret_from(site, '/account/', name='script')}")
    assert script.get("/api/datasets/").status_code == 200
    confirm(site, site.post(f"/account/tokens/{owner.api_tokens.get().pk}/revoke/"))
    assert script.get("/api/datasets/").status_code == 401


def test_guessing_a_password_pauses_signing_in_to_that_account_alone(client, owner, make_user):
    for _ in range(10):
        client.post("/sign-in/", {"username": "owner", "password": "guess"})
    assert client.post("/sign-in/", {"username": "owner", "password": PASSWORD}).status_code == 429
    make_user("colleague")
    assert client.post("/sign-in/", {"username": "colleague", "password": PASSWORD}).status_code == 302
