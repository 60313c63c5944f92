"""Schemathesis sends each route what our OpenAPI description allows, and what it does not."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from support.crew import crowd_with_a_contrarian

from crewlabel.project.labelers.invitations import invite, owner_link

pytestmark = pytest.mark.slow

LABELERS_ROUTES = tuple(f"/api/v1/{name}" for name in ("me", "instructions", "leases", "items"))


@pytest.fixture
def site(serve, make_project):
    project = make_project(settings={"rate-limit": "off"})
    crowd_with_a_contrarian(project)
    return serve(project)


def test_no_request_causes_a_server_error(site, rounds):
    schema, codes = schemathesis.openapi.from_dict(site.client().get("/openapi.json").json()), set()
    operations = [each.ok() for each in schema.get_all_operations()]
    for operation in operations:
        is_labelers = operation.path.startswith(LABELERS_ROUTES)
        link = invite(site.project, ["ann"])[0].link if is_labelers else owner_link(site.project)
        headers = {"Authorization": f"Bearer {link.rpartition('/')[2]}"}

        @settings(
            max_examples=5 * rounds,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.just(headers))
        def send(case, headers):
            reply = case.call(site.url, headers=headers, proxies={"http": None})
            codes.add(reply.status_code)
            assert reply.status_code < 500, case

        send()
    assert len(operations) > 25
    assert {200, 204, 404, 422} <= codes
