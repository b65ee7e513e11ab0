import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.masking import Masker
from mcp_server.tools.results import Result, finish
from tests.support.scripts import mapper

TEXT = st.builds(lambda text, times: text * times, st.text(max_size=4), st.sampled_from([1, 40, 3000]))
VALUES = st.recursive(
    st.integers() | TEXT,
    lambda inner: (
        st.builds(lambda items, times: items * times, st.lists(inner, max_size=3), st.sampled_from([1, 25]))
        | st.dictionaries(TEXT, inner, max_size=6)
    ),
    max_leaves=10,
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(VALUES, VALUES)
def test_any_result_fits_its_budget_and_keeps_its_verdict(first, second):
    given_data = {"ok": False, "code": "x", "output": first, "other": second}
    data, text = finish(Result(given_data), Masker({}), 2_000)
    assert len(json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode()) <= 2_000
    assert (data["ok"], data["code"]) == (False, "x") and text.startswith("ok: false")
    assert "truncated" in data or data == given_data


def follow(tools, result):
    """Make the first call that `truncated` gives, as it is written."""
    call = result["truncated"]["rest"].split("; ")[0]
    arguments = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*"|\d+)', call)
    return tools.ok(call.split()[0], **{name: json.loads(value) for name, value in arguments})


def test_the_calls_that_a_cut_result_gives_lead_to_all_of_the_value(tools):
    text = "x" * 30_000
    built = tools.ok("build", script=mapper("input.body -> output.body"), bodies=[{"my report.txt": text}], session="s")
    for result in (built, tools.ok("command", command="inspect output", session="s")):
        while not isinstance(result.get("value"), str):
            result = follow(tools, result)
        assert result["value"] + follow(tools, result)["value"] == text


def test_an_offset_past_the_end_gives_an_empty_page_however_large(tools):
    tools.ok("build", script=mapper("input.body -> output.body"), bodies=[{"n": 1}])
    assert tools.ok("inspect", key="output", offset=10**30)["value"] == {}
    assert tools.ok("describe_graph", format="json", offset=10**30)["graph"] == {"nodes": [], "connections": []}
