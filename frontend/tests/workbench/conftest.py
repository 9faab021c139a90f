import json
from types import SimpleNamespace

import pytest

from tests.support import wait_until
from tests.support.chromium import chromium_path
from tests.support.installation import Api, Installation
from tests.support.workbench_page import Workbench

COPIES = 67  # one for each test
TEAMS = 4


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    if not chromium_path():
        pytest.skip("needs Chromium")
    installation = Installation(tmp_path_factory.mktemp("workbench"))
    code = "import json; from tests.support.workbench_data import seed\n"
    code += f"print(json.dumps(seed({COPIES}, {TEAMS})))"
    seeded = json.loads(installation.python(code))
    yield SimpleNamespace(installation=installation.serve("--no-workers"), **seeded)
    installation.close()


@pytest.fixture
def lab(served):
    """The ids of a dataset that no other test touches, and of its clips."""
    return SimpleNamespace(**served.labs.pop())


@pytest.fixture
def team(served):
    """Like `lab`, where ada and ben may label too."""
    return SimpleNamespace(**served.teams.pop())


@pytest.fixture
def server(served):
    """The API as the owner, and what it holds of a clip."""
    api = Api(served.installation, served.people["owner"]["token"])

    def marks(clip_id, *fields):
        stored = api.get(f"clips/{clip_id}/annotation/")["marks"]
        return sorted(tuple(mark[field] for field in ("frame", "kind", *fields)) for mark in stored)

    def gets(clip_id, expected, *fields):
        wait_until(lambda: marks(clip_id, *fields) == expected, 60, f"the server to hold {expected}")

    api.marks, api.gets = marks, gets
    return api


@pytest.fixture
def bench_as(served, page):
    return lambda name, page=page: Workbench(page, served.installation.url, served.people[name]["cookie"])


@pytest.fixture
def bench(bench_as, page):
    """The owner at the workbench. Any error in the console fails the test, unless it clears `errors`."""
    bench = bench_as("owner")
    bench.errors = []
    page.on("console", lambda line: line.type == "error" and bench.errors.append(line.text))
    yield bench
    assert bench.errors == []
