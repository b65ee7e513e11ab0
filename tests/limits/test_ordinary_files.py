"""The same workspace as different editors save it."""

import json

import pytest

import catalog
from tests.support.scripts import mapper
from tests.support.server import minigraph
from tests.support.tools import Tools

SAVED = {
    "clean": lambda text: text.encode(),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR, no last line end": lambda text: text.strip().replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
}
PROPERTIES = {
    "root": {"purpose": "Café", "skill": "graph.extension", "extension": "flow://echo-flow"}
    | {"input": ["text(${who}) -> who"], "output": ["result -> output.body"]},
    "end": {},
}
GRAPH = {
    "nodes": [{"alias": name, "types": ["Step"], "properties": given} for name, given in PROPERTIES.items()],
    "connections": [{"source": "root", "target": "end", "relations": [{"type": "then"}]}],
}
FLOW = (catalog.EXAMPLES / "flows" / "echo-flow.yml").read_text(encoding="utf-8")
FILES = {
    "minigraph.toml": '[config]\n\twho = "Zoë"\n',
    "graphs/greet.json": json.dumps(GRAPH, indent="\t", ensure_ascii=False),
    "flows/mine.yml": FLOW.replace("result -> output.body", "f:concat(text(Olá ), input.body.who) -> output.body"),
    "graph-tests/greet.yaml": "cases:\n  - name: été\n    expect:\n      body: Olá Zoë\n",
    "my script é.txt": mapper("text(Olá ${who}) -> output.body"),
}


def workspace(parent, files, save=str.encode):
    root = parent / "Mes données (copie 2)"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(save(text))
    return root


@pytest.mark.parametrize("form", SAVED)
def test_every_kind_of_file_reads_the_same_however_it_was_saved(tmp_path, form):
    root = workspace(tmp_path, FILES, SAVED[form])
    with Tools(root) as tools:
        assert tools.ok("call_graph", graph_id="greet")["body"] == "Olá Zoë"
        assert tools.ok("test_graph", graph_id="greet")["passed"] == 1
    ran = minigraph("run", root / "my script é.txt", "--json", "--workspace", root)
    assert json.loads(ran.stdout)["body"] == "Olá Zoë"


@pytest.mark.parametrize(
    ("name", "clean", "pasted"),
    [
        ("minigraph.toml", "= ", "=\u00a0"),
        ("graphs/greet.json", '"nodes": ', '"nodes":\u00a0'),
        ("flows/mine.yml", "id: ", "id:\u00a0"),
        ("graph-tests/greet.yaml", "name: ", "name:\u00a0"),
        ("my script é.txt", "create node root", "create\u00a0node root"),
    ],
)
def test_a_no_break_space_from_a_web_page_is_named(tmp_path, name, clean, pasted):
    root = workspace(tmp_path, FILES | {name: FILES[name].replace(clean, pasted)})
    command = ["test"] if name.startswith("graph-tests") else ["check", *[root / name] * name.endswith(".txt")]
    done = minigraph(*command, "--workspace", root)
    assert "U+00A0 (no-break space)" in done.stdout + done.stderr


@pytest.mark.parametrize("content", [b'\xef\xbb\xbf{"a": 1}', b'{"a": 1,}', '{"a": 1}'.encode("utf-16"), b""])
def test_a_data_file_that_is_not_json_is_text_as_in_mercury_but_with_a_warning(tools, content):
    (tools.workspace / "rates.json").write_bytes(content)
    run = tools.run(mapper("file(json:rates.json) -> output.body"))
    assert type(run["output"]["body"]) is str
    assert [warning["code"] for warning in run["warnings"]] == ["not-json"]
