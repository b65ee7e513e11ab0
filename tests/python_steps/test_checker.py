"""What the checker says about a step's code."""

import re
import textwrap

import pytest

from catalog.files import articles
from tests.python_steps.samples import AWKWARD, step
from tests.support.scripts import through, write_workspace


def findings(tools, script):
    tools.ok("build", script=script)
    return tools.ok("check_graph")["findings"]


def with_keys(code, *lines):
    given = ["input[]=input.body.orders -> orders", "input[]=input.body.x -> deep.x", *lines]
    return through("skill=graph.task", "task=a.b", *given, "output[]=result -> output.body", f"python='''\n{code}\n'''")


@pytest.mark.parametrize(
    ("code", "kind", "line", "told"),
    [
        ("def run(body):\n\n    return (1 +)", "python-syntax", 3, "Expected an expression"),
        ("def run(body)\n    return 1", "python-syntax", 1, "Expected `:`"),
        ("def run(body):\n    x = 1\n      y = 2", "python-syntax", 3, "indentation"),
        ("from __future__ import annotations\ndef run(body):\n    del body['a']", "python-syntax", 3, "'del'"),
        ("def run(body):\n    yield 1", "python-syntax", 2, "does not support yield"),
        ("import json\nimport numpy\ndef run(body):\n    return numpy.sum([])", "python-lacks", 2, "module numpy"),
        ("def run(body):\n    from urllib.parse import quote\n    return quote", "python-lacks", 2, "urllib.parse"),
        (
            "from collections import OrderedDict\ndef run(): return OrderedDict()",
            "python-lacks",
            1,
            "collections.OrderedDict",
        ),
        ("import json as j\ndef run(body):\n    return j.dumpss(body)", "python-lacks", 3, "Did you mean dumps"),
        (
            "from datetime import datetime\ndef run():\n    return datetime.utcnow()",
            "python-lacks",
            3,
            "datetime.utcnow",
        ),
        ("import os\ndef run(body):\n    return os.environ['A']", "python-lacks", 3, "os.environ"),
        ("def run(body):\n    return open('a').read()", "python-lacks", 2, "open"),
        ("def run(body):\n    return bytearray(1)", "python-lacks", 2, "bytearray"),
        ("class Bad(Exception):\n    pass\ndef run(): raise Bad()", "python-lacks", 1, "Exception"),
        ("def run(body):\n    total = 1\n    return totl", "python-lacks", 3, "Did you mean total"),
        ("def run(body):\n    return json.dumps(body)", "python-lacks", 2, "import json"),
        ("def a():\n    n = 1\ndef run(body):\n    return n", "python-lacks", 4, "'n'"),
        ('def run(body):\n    return f"{body["orders"]} {"\\n".join(nope)}"', "python-lacks", 2, "nope"),
        ("def run(body):\n    return max(body, key=body.get)", "python-lacks", 2, "lambda item: body.get(item)"),
        ("def run(body):\n    return [*map(str.lower, body)]", "python-lacks", 2, "lambda item: item.lower()"),
        ("def run(body):\n    return next((k for k in body), None)", "python-lacks", 2, "next(iter("),
        ("def run(body):\n    return body['order']", "python-key", 2, "Did you mean orders"),
        ("def run(body):\n    return body.orders", "python-key", 2, '["orders"]'),
        ("def run(body):\n    return {'a': true}", "python-lacks", 2, "Write True"),
        ("def run(body):\n    total = len(body['orders'])", "python-no-result", 1, "return VALUE"),
        ("def run(data):\n    x = data['deep']\n    return data.get('top', 5)", "python-key", 3, "'top'"),
    ],
)
def test_a_mistake_is_named_once_with_its_line(tools, code, kind, line, told):
    [finding] = findings(tools, with_keys(code))
    assert (finding["code"], finding["node"], finding["line"]) == (kind, "work", code.split("\n")[line - 1].strip())
    assert finding["message"].startswith(f"Line {line} of the code")
    assert told in finding["message"] + finding["fix"]


def test_a_key_that_must_be_there_is_an_error_and_an_optional_one_a_hint(tools):
    found = findings(
        tools, with_keys("def run(body):\n    a = body['a']\n    if 'b' in body:\n        return body['b']")
    )
    assert [(each["severity"], each["message"][:6]) for each in found] == [("error", "Line 2"), ("hint", "Line 3")]


@pytest.mark.parametrize(
    "code",
    [
        "def main(body):\n    return 1",
        "return 1",
        "class A:\n    def run(self):\n        pass",
        "def run(body, other): return 1",
    ],
)
def test_code_with_no_run_that_can_be_called_is_named(tools, code):
    assert [finding["code"] for finding in findings(tools, with_keys(code))] == ["python-no-run"]


SOUND = """
    from __future__ import annotations
    import datetime as dt, os.path, re
    from dataclasses import dataclass
    from decimal import ROUND_HALF_UP, Decimal
    try:
        import numpy
    except ImportError:
        numpy = None

    RATE: Unknown = Decimal("0.2")

    @dataclass
    class Line:
        n: int

    def count():
        global calls
        calls = 1

    async def run(body: dict[str, Any], headers=None, *, extra=1) -> Any:
        count()
        match body["orders"]:
            case [first, *rest] | {"a": first, **rest}:
                print(first, rest, calls, re.I, re.compile("\\\\d").pattern)
        try:
            day = dt.datetime.strptime("2026", "%Y").replace(tzinfo=dt.timezone.utc) + dt.timedelta(1)
        except ValueError as error:
            return str(error), 400
        pick = lambda row: (seen := row) and seen
        return [Line(n) for n in range(2)], 200, {"a": [day, pick(1), os.path.join("a", "b"), ROUND_HALF_UP, RATE]}
"""


def test_sound_code_has_no_findings_and_runs(tools):
    assert findings(tools, with_keys(textwrap.dedent(SOUND))) == []
    assert tools.ok("run", body={"orders": [1], "x": 1})["output"]["body"] == [{"n": 0}, {"n": 1}]


@pytest.mark.parametrize(
    "script",
    [
        step(AWKWARD),
        with_keys("class A:\n    def get(self, n): return n\ndef run(): return max([1], key=A().get)"),
        step("def run(body):\n    return body['any']"),
        with_keys("def run(body):\n    body['new'] = 1\n    return body['new']"),
        with_keys("def run(body):\n    body = body.get('deep')\n    return body['x']"),
        with_keys("def run(body):\n    try: return 1\n    except KeyError, TypeError: return 2"),
        with_keys("from math import *\ndef run(body):\n    return floor(1.5)"),
    ],
)
def test_what_only_a_run_can_show_is_no_finding(tools, script):
    assert findings(tools, script) == []


def test_checking_does_not_run_the_code(tools):
    write_workspace(tools.workspace, "[limits]\npython_ms = 600_000")
    assert findings(tools, step("1 / 0\nwhile True: pass\ndef run(): return 1")) == []


@pytest.mark.parametrize(
    ("config", "name", "kind"),
    [
        ("", "no.op", "python-name-taken"),
        ("[python]\nenabled = false", "a.b", "python-off"),
        ('[python]\nenabled = "no"', "a.b", "python-off"),
        ("[pyhton]\nenabled = false", "a.b", "python-off"),
        ("[limits]\npython_code = 5", "a.b", "python-off"),
    ],
)
def test_a_step_that_may_not_run_here_is_an_error_and_cannot_be_deployed(tools, config, name, kind):
    write_workspace(tools.workspace, config)
    found = findings(tools, step("def run(): return 1", name=name))
    assert [(each["code"], each["severity"]) for each in found] == [(kind, "error")]
    assert not tools.tool("deploy_graph", graph_id="g")["ok"]


def test_two_different_steps_of_one_name_in_a_graph_are_a_warning(tools):
    def script(result):
        end = f"update node end\nskill=graph.task\ntask=my.step\npython=def run(): return {result}"
        return step("def run(): return 1") + end

    assert findings(tools, script(1)) == []
    assert [finding["code"] for finding in findings(tools, script(2))] == ["python-name-shared"]


def test_the_help_page_lists_only_modules_that_the_sandbox_has(tools):
    modules = re.search(r"It has `([^`]+)`", articles()["python"])[1].split()
    assert len(modules) > 10
    assert findings(tools, step(f"import {', '.join(modules)}\ndef run(): return 1")) == []
