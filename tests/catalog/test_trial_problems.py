"""The hidden checks of the guide's trial pass each problem's own solution, and fail a wrong one."""

import json
from importlib import import_module
from urllib.parse import urljoin

import httpx
import pytest

from benchmarks.guide.problem import NAMES, Problem


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False) as opened:
        yield opened


@pytest.mark.parametrize("name", NAMES)
def test_the_checks_tell_right_from_wrong(name, client):
    problem, saved = Problem(name), {}
    solve = import_module(f"benchmarks.guide.problems.{name}").solve

    def http(method, path, query=None, body=None):
        reply = client.request(method, urljoin(problem.url, path), params=query, json=body)
        return reply.status_code, reply.json() if reply.content else None, reply.headers

    assert problem.failure(lambda body, cid: tuple(json.loads(json.dumps(solve(body, cid, http, saved))))) is None
    assert problem.failure(lambda body, cid: (200, {})) is not None
