import json

from hypothesis import given, settings
from hypothesis import strategies as st

from engine.masking import Masker
from mcp_server.tools.results import Result, finish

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
