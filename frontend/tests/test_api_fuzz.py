"""schemathesis, from our own OpenAPI description: no request may give a server error."""

import os
import re

import pytest
import schemathesis
from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from replab_accounts.services import create_api_token
from tests.support.world import parameters_for, undone

EXAMPLES = int(os.environ.get("REPLAB_FUZZ_EXAMPLES", 4))


@pytest.fixture
def application():
    """Keeps the test's connection, with its open transaction, from being closed between requests."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def test_no_generated_request_gives_a_server_error(world, owner, application):
    headers = {"Authorization": f"Token {create_api_token(owner, 'fuzz')[1]}"}
    schema = schemathesis.openapi.from_wsgi("/api/schema/", application, headers=headers)
    statuses, errors = [], []

    def fuzz(operation):
        names = re.findall(r"{(\w+)}", operation.path)
        real = {name: parameters_for(names, world)[name] for name in names}
        cases = [operation.as_strategy(mode, path_parameters=real) for mode in schemathesis.GenerationMode]

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of(cases))
        def send(case):
            with undone():
                statuses.append(case.call(headers=headers).status_code)
            if statuses[-1] >= 500:
                errors.append((operation.label, case.query, case.body))

        send()

    for found in schema.get_all_operations():
        fuzz(found.ok())
    assert errors == []
    assert sum(status < 300 for status in statuses) > len(statuses) / 3
