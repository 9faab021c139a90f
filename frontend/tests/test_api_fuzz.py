"""No request may give a server error. schemathesis makes them from our own OpenAPI description.

Random requests seldom get past a field's first check. So one that the API took is also sent again with each
awkward value in each of its fields. REPLAB_FUZZ_EXAMPLES sets the number of random ones for each operation.
"""

import json
import os
import re

import pytest
import schemathesis
from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections
from django.test import Client
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from replab_accounts.services import create_api_token
from tests.support.awkward import AWKWARD_JSON, AWKWARD_TEXT
from tests.support.world import parameters_for, undone

EXAMPLES = int(os.environ.get("REPLAB_FUZZ_EXAMPLES", 10))


@pytest.fixture
def application():
    """Keeps the test's connection, with its open transaction, from being closed between requests."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def with_each_awkward_value(value):
    """Copies of some JSON, each with one part replaced. Of a list, only the first item is."""
    yield from AWKWARD_JSON
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from (value | {name: changed} for changed in with_each_awkward_value(inner))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in with_each_awkward_value(value[0]))


def test_no_generated_request_gives_a_server_error(world, owner, application):
    headers = {"Authorization": f"Token {create_api_token(owner, 'fuzz')[1]}"}
    schema = schemathesis.openapi.from_wsgi("/api/schema/", application, headers=headers)
    client = Client(raise_request_exception=False, headers=headers)
    random_statuses, errors = [], []

    def send_random(operation, real_ids):
        """Gives the fullest JSON body among those that fared best."""
        cases = [
            operation.as_strategy(mode, path_parameters=real_ids) for mode in schemathesis.GenerationMode
        ]
        bodies = []

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of(cases))
        def send(case):
            with undone():
                status = case.call(headers=headers).status_code
            random_statuses.append(status)
            if status >= 500:
                errors.append(f"{operation.label} {case.query} {case.body!a:.200}")
            if case.media_type == "application/json" and isinstance(case.body, dict):
                bodies.append((status < 300, len(case.body), case.body))

        send()
        return max(bodies, key=lambda tried: tried[:2])[2] if bodies else None

    def send_awkward(operation, address, query, body):
        text = "" if body is None else json.dumps(body)
        with undone():
            response = client.generic(operation.method, address, text, "application/json", query_params=query)
        if response.status_code >= 500:
            errors.append(f"{operation.label} {query!a:.200} {text:.200}: {response.exc_info[1]!a:.200}")

    # The random ones go first, since Django's client undoes what the `application` fixture has done.
    taken = []
    for found in schema.get_all_operations():
        operation = found.ok()
        names = re.findall(r"{(\w+)}", operation.path)
        real_ids = {name: parameters_for(names, world)[name] for name in names}
        taken.append((operation, operation.path.format(**real_ids), send_random(operation, real_ids)))
    for operation, address, body in taken:
        if body is not None:
            for changed in with_each_awkward_value(body):
                send_awkward(operation, address, {}, changed)
            for name in json_fields(operation, schema) - set(body):
                for value in AWKWARD_JSON:
                    send_awkward(operation, address, {}, body | {name: value})
        for name in {parameter.name for parameter in operation.query} - {"page", "page_size"}:
            for text in AWKWARD_TEXT:
                send_awkward(operation, address, {name: text}, body)
    assert not errors, "\n".join(errors[:30])
    assert sum(status < 300 for status in random_statuses) > len(random_statuses) / 4


def json_fields(operation, schema):
    described = schema.raw_schema["paths"][operation.path][operation.method.lower()]
    reference = described["requestBody"]["content"]["application/json"]["schema"].get("$ref", "")
    component = schema.raw_schema["components"]["schemas"].get(reference.rpartition("/")[2], {})
    return set(component.get("properties", ()))
