"""What the installation's owner can see and do about everyone else."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from replab_accounts.services import is_guest
from replab_datasets import storage
from replab_datasets.access import personal_scope
from replab_datasets.models import Role
from replab_datasets.services import membership
from replab_datasets.services.datasets import create_dataset
from replab_jobs.models import Job
from tests.support import PASSWORD
from tests.support.confirming import confirm


@pytest.fixture
def admin(db):
    client = Client()
    client.force_login(User.objects.create_superuser("first"))
    return client


def count_job(user, **more):
    scope = personal_scope(user)
    return Job.objects.create(
        kind="count", queue="long", title="Count a.mp4", scope=scope, requested_by=user, **more
    )


def test_only_the_installations_owner_looks_after_accounts(site, owner):
    assert site.get("/accounts/").status_code == 403
    assert site.post(f"/accounts/{owner.pk}/", {"change": "disable"}).status_code == 403


def test_a_disabled_account_loses_its_session_tokens_and_jobs_until_it_is_enabled(admin, site, api, owner):
    def what_works():
        signing_in = Client().post("/sign-in/", {"username": "owner", "password": PASSWORD})
        return [
            site.get("/").status_code == 200,
            api.get("/api/jobs/").status_code == 200,
            signing_in.status_code == 302,
        ]

    job = count_job(owner)
    asked = admin.post(f"/accounts/{owner.pk}/", {"change": "disable"})
    assert what_works() == [True, True, True]
    confirm(admin, asked)
    assert what_works() == [False, False, False]
    assert Job.objects.get(pk=job.pk).state == "cancelled"
    admin.post(f"/accounts/{owner.pk}/", {"change": "enable"})
    assert what_works()[1:] == [True, True]


def test_the_installations_owner_cannot_disable_herself(admin):
    first = User.objects.get()
    confirm(admin, admin.post(f"/accounts/{first.pk}/", {"change": "disable"}))
    assert User.objects.get().is_active


def test_she_sees_and_cancels_other_peoples_counts_and_nobody_else_does(admin, site, make_user):
    bob = make_user("bob")
    job = count_job(bob)
    assert "Count a.mp4" not in site.get(f"/jobs/?account={bob.pk}").text
    assert site.post(f"/jobs/{job.pk}/cancel/").status_code == 404
    assert "0 running, 1 waiting" in admin.get("/accounts/?search=bob").text
    assert f"/jobs/{job.pk}/cancel/" in admin.get(f"/jobs/?account={bob.pk}").text
    admin.post(f"/jobs/{job.pk}/cancel/")
    assert Job.objects.get(pk=job.pk).state == "cancelled"


def test_disk_use_counts_each_file_of_an_accounts_datasets_and_counts_once(
    admin, owner, dataset, make_user, run_jobs
):
    small, large = storage.put_bytes(b"s" * 100), storage.put_bytes(b"l" * 5000)
    for name, poses in (("a", small), ("b", small), ("c", large)):
        dataset.clips.create(name=name, poses=poses)
    count_job(make_user("labeller", dataset), state="done", result={"video": small})
    admin.get("/accounts/")
    assert run_jobs() == []
    shown = {account.username: size for account, size in admin.get("/accounts/").context["rows"]}
    assert shown == {"first": 0, "labeller": 100, "owner": 5100}
    assert Job.objects.filter(kind="disk-use").count() == 1


def test_someone_removed_from_every_dataset_queues_no_more_work(admin, dataset, make_user, api_as):
    person = make_user("person", dataset)
    other = create_dataset("other").members.create(user=person, role=Role.VIEWER)
    stopped = count_job(person, state="cancelled")
    membership.set_role(dataset.members.get(user=person), None)
    assert not is_guest(person)
    membership.set_role(other, None)
    script = api_as(person)
    for address in ("/api/datasets/", "/api/demo/", f"/api/jobs/{stopped.pk}/retry/"):
        assert script.post(address, {"name": "mine"}).status_code == 403, address
    admin.post(f"/accounts/{person.pk}/", {"change": "end-guest"})
    assert script.post("/api/datasets/", {"name": "mine"}).status_code == 201
