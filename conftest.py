import os

import pytest
from hypothesis import settings as hypothesis_settings
from hypothesis.internal.conjecture import providers
from rest_framework.test import APIClient

from replab_accounts.services import create_api_token
from replab_datasets.demo.clips import demo_clips
from replab_datasets.models import Role
from replab_datasets.services.datasets import create_dataset
from replab_datasets.services.demo import add_demo_clip, create_demo_dataset
from replab_jobs.foreground import work_through
from replab_jobs.models import Job
from tests.support import PASSWORD

pytest_plugins = ["tests.support.installation", "tests.support.chromium", "tests.support.world"]
hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40
)
hypothesis_settings.load_profile("seeded")
# Hypothesis also draws constants from whichever modules are loaded, which differs from run to run.
providers._get_local_constants = lambda: providers._local_constants


def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
        if {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker(pytest.mark.database)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("REPLAB_FORBID_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skips are forbidden here: {report.longrepr}"
    return report


@pytest.fixture
def make_user(db, django_user_model):
    def make(name, dataset=None, role=Role.LABELLER):
        user = django_user_model.objects.create_user(name, password=PASSWORD)
        if dataset:
            dataset.members.create(user=user, role=role)
        return user

    return make


@pytest.fixture
def owner(make_user):
    return make_user("owner")


@pytest.fixture
def dataset(owner):
    """Empty, with the standard actions."""
    return create_dataset("lab", owner)


@pytest.fixture
def demo(owner):
    """The demo's clips with their poses and labels. It is quick because it has no videos."""
    dataset = create_demo_dataset(owner)
    for made in demo_clips():
        add_demo_clip(dataset, made)
    return dataset


@pytest.fixture
def api_as(db):
    def client_of(user):
        return APIClient(HTTP_AUTHORIZATION=f"Token {create_api_token(user, 'tests')[1]}")

    return client_of


@pytest.fixture
def api(api_as, owner):
    return api_as(owner)


@pytest.fixture
def site(client, owner):
    """Django's test client, signed in as the owner."""
    client.force_login(owner)
    return client


@pytest.fixture
def run_jobs(db):
    """Call it to do every queued job in this process. It gives the ones that failed."""
    return lambda: work_through(Job.objects.all())
