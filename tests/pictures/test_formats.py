import json
import re
from xml.etree import ElementTree

from engine.authoring.pictures import to_mermaid
from engine.authoring.pictures.svg import to_svg
from engine.base.masking import Masker
from engine.language.graph.file_format import graph_from_json
from engine.language.model import Graph
from tests.support.graphs import LIMITS, graph_of
from tests.support.server import minigraph

SVG = "{http://www.w3.org/2000/svg}"
MARKUP = '"]|<script>x</script>&lt;`$$\x00\n%%{init}%% click n0 #35; _a_ fa:fa-x'


def saying(text):
    nodes = [
        {"alias": "root", "types": ["Root"], "properties": {"name": text}},
        {"alias": "end", "types": ["End"], "properties": {}},
        {"alias": "call", "types": ["Task"], "properties": {"skill": "graph.task", "task": text}},
    ]
    links = [{"source": "root", "target": "call", "relations": [{"type": text}]}]
    return graph_from_json({"nodes": nodes, "connections": links}, LIMITS)


def test_markup_stays_text_in_an_svg():
    root = ElementTree.fromstring(to_svg(saying(MARKUP)))
    assert {element.tag.removeprefix(SVG) for element in root.iter()} == {"svg", "title", "g", "rect", "path", "text"}
    assert root.find(f"{SVG}title").text.startswith('"]|<script>x</script>&lt;')


def test_markup_stays_text_in_mermaid():
    (line,) = [line for line in to_mermaid(saying(MARKUP)).splitlines() if "-->" in line]
    label = re.fullmatch(r'  n0 -->\|"((?:[a-z0-9 /-]|#\d+;)*)"\| n1', line)[1]
    assert re.sub(r"#(\d+);", lambda match: chr(int(match[1])), label) == MARKUP.replace("\x00\n", " ")


def test_a_name_is_never_a_mermaid_id_and_a_plain_one_is_not_escaped():
    lines = to_mermaid(graph_of("root my_step-1", "my_step-1 end", root={}, end={}, **{"my_step-1": {}})).splitlines()
    assert lines[:4] == [
        "flowchart TD",
        '  n0(["root"]):::is_root',
        '  n1("my_step-1<br>no skill"):::is_plain',
        '  n2(["end"]):::is_end',
    ]


def test_a_secret_is_masked_before_it_is_cut_or_escaped():
    secret = "hunter2&a-very-long-secret-that-does-not-fit"
    graph, mask = saying(secret), Masker({"KEY": secret}).text
    assert "hunter2" not in to_svg(graph, mask=mask) + to_mermaid(graph, mask)


def test_an_empty_graph_is_an_empty_picture():
    assert not ElementTree.fromstring(to_svg(Graph())).findall(f".//{SVG}text")


def test_render_prints_the_same_svg_each_time_with_every_node_named(tmp_path):
    first, second = (
        minigraph("--workspace", tmp_path, "render", "example-retry", env={"PYTHONHASHSEED": seed}) for seed in "12"
    )
    names = {text.text for text in ElementTree.fromstring(first.stdout).iter(f"{SVG}text")}
    assert names >= {"root", "lookup", "retry", "stand-in", "end", "shelf", "contact", "people", "KNOWLEDGE"}
    assert (first.returncode, first.stdout) == (0, second.stdout)


def test_render_takes_the_format_from_the_files_name(tmp_path):
    done = minigraph("--workspace", tmp_path, "render", "starter", "-o", tmp_path / "g.mmd", "--json")
    assert json.loads(done.stdout)["format"] == "mermaid"
    assert (tmp_path / "g.mmd").read_text(encoding="utf-8").startswith("flowchart TD\n")


def test_render_draws_a_sessions_draft(tools, tmp_path):
    tools.ok("create_node", name="lonely", session="work")
    assert ">lonely<" in minigraph("--workspace", tmp_path, "render", "--session", "work", "--theme", "dark").stdout
    mistyped = minigraph("--workspace", tmp_path, "render", "--session", "wrok")
    assert mistyped.returncode == 2
    assert "sessions are: work" in mistyped.stderr


def test_render_blames_the_call_for_a_missing_graph_or_folder(tmp_path):
    for arguments, says in (
        ((), "Give either GRAPH"),
        (("starter", "-o", tmp_path / "no" / "g.svg"), "cannot be written"),
    ):
        done = minigraph("--workspace", tmp_path, "render", *arguments)
        assert done.returncode == 2
        assert says in done.stderr


def test_mermaid_says_how_a_node_calls():
    service = {"url": "http://a/b", "method": "GET", "pages": "link", "retries": "3", "rate": "20/s"}
    each = {"skill": "graph.api.fetcher", "dictionary": ["d"], "for_each": ["input.body -> model.n"], "settle": "true"}
    text = to_mermaid(graph_of("root each", "each end", root={}, end={}, each=each, d={"provider": "p"}, p=service))
    assert '"each<br>fetcher<br>for each, settled"' in text
    assert '"p<br>provider<br>all pages · 20/s · 3 retries"' in text
