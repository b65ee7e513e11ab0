import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.targets import TARGETS, seeds

PIECES = [
    *" \t\n.,:;[](){}'\"\\$@*?!=<>-+#",
    "->",
    "'''",
    "${k}",
    "{model.s}",
    "f:",
    "9" * 30,
    "\0",
    "\ud800",
    "é",
    "²",
]


@st.composite
def spoiled(draw, name):
    """A seed, with a few spans replaced by punctuation, odd characters or part of another seed."""
    texts = st.sampled_from(seeds(name))
    borrowed = st.builds(lambda text, start: text[start : start + 12], texts, st.integers(0, 40))
    text = draw(texts)
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        piece = draw(st.sampled_from(PIECES) | borrowed | st.text(max_size=2))
        text = text[:start] + piece + text[start + draw(st.integers(0, 5)) :]
    return text


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_and_past_findings_hold(name):
    for seed in seeds(name):
        TARGETS[name](seed)


@pytest.mark.parametrize("name", TARGETS)
@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.data())
def test_spoiled_text_is_understood_or_refused(name, data):
    TARGETS[name](data.draw(spoiled(name)))
