import pytest
import yaml

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import equal
from engine.base.yaml_files import load_yaml


@pytest.fixture(params=["libyaml", "python"], autouse=True)
def each_parser(request, monkeypatch):
    if request.param == "python":
        monkeypatch.delattr(yaml, "CSafeLoader", raising=False)


def load(text):
    return load_yaml(text, "a.yml", Limits())


def test_scalars_follow_yaml_1_2_and_keys_are_text():
    text = "on: [no, True, ~, '1', 1, -2.5e1, 0x1F, 01234, 12:30, 2026-01-02, !!str 5]\n200: {true: }"
    expected = {"on": ["no", True, None, "1", 1, -25.0, 31, "01234", "12:30", "2026-01-02", "5"], "200": {"true": None}}
    assert equal(load(text).value, expected)
    assert load("# nothing").value is None


def test_anchors_and_merges_work():
    document = load("base: &b {x: 1, y: 2}\nmore:\n  y: 3\n  <<: *b\n  x: 4\nsame: *b")
    assert document.value == {"base": {"x": 1, "y": 2}, "more": {"x": 4, "y": 3}, "same": {"x": 1, "y": 2}}


def test_lines_are_known_for_keys_and_items():
    document = load("\ufeff# top\r\ntasks:\r\n  - name: a\r\n\r\n  - name: b\r\n    next:\r\n      - c\r\n")
    paths = [("tasks",), ("tasks", 1), ("tasks", 1, "next", 0), ("tasks", 1, "missing", 3), ("missing",)]
    assert [document.line_of(*path) for path in paths] == [2, 5, 7, 5, 1]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
TOWER = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("a:\n\tb: 1", 2, "Indent with spaces"),
        ("a: 1\nb: c: d", 2, "quote"),
        ("a: 1\nb: 2\na: 3", 3, "already on line 1"),
        ("a: 1\n---\nb: 2", 3, "second document"),
        ("a: &x [*x]", 1, "inside its own anchor"),
        ("a: *x", 1, "no anchor"),
        ("a: {{b}}", 1, "key must be text"),
        ("a: !!python/object:os.system x", 1, "not supported"),
        ("é: 1\nb: \x01", 2, "U+0001"),
        ("[" * 100_000, 1, "[limits] nesting"),
        ("- " * 100_000, 1, "[limits] nesting"),
        (TOWER, 100, "[limits] nesting"),
        (BOMB, 18, "[limits] yaml_nodes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_file_the_line_and_the_cause(text, line, said):
    with pytest.raises(Problem) as refused:
        load(text)
    assert str(refused.value).startswith(f"a.yml, line {line}: ")
    assert said in str(refused.value)
