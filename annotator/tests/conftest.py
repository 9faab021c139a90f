import pytest

from replab_datasets.models import Role
from tests.support.people import Person


@pytest.fixture
def clips(dataset):
    """Ten clips of 100 frames to label. They have no files."""
    return [dataset.clips.create(name=f"clip{number}", frame_count=100) for number in range(10)]


@pytest.fixture
def clip(clips):
    return clips[0]


@pytest.fixture
def boss(api, dataset):
    return Person(api, dataset)


@pytest.fixture
def join(api_as, make_user, dataset):
    return lambda name, role=Role.LABELLER: Person(api_as(make_user(name, dataset, role)), dataset)
