"""Model-written faulty graphs, each with its corrected twin."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from catalog import EXAMPLES
from engine.analysis.checks import check_graph
from engine.language.graph.file_format import read_graph
from tests.checks.drafts import ENVIRONMENT, LIMITS, check_commands, serious, with_replacement

TEXT = (Path(__file__).parent / "mistakes.jsonl").read_text(encoding="utf-8")
MISTAKES = [json.loads(line) for line in TEXT.replace("{{stub}}", "http://127.0.0.1:1").splitlines()]
each_mistake = pytest.mark.parametrize("case", MISTAKES, ids=lambda case: case["id"])


@each_mistake
def test_a_mistake_is_named_on_its_node_with_few_other_findings(case):
    nodes = case["node"] if isinstance(case["node"], list) else [case["node"]]
    findings = check_commands(case["commands"])
    assert {(case["code"], node) for node in nodes} & set(serious(findings)), serious(findings)
    assert len(serious(findings)) <= 4
    assert all(finding.fix and finding.message for finding in findings)


@each_mistake
def test_the_corrected_twin_has_no_error_or_warning(case):
    assert serious(check_commands(case["fixed"])) == []


def test_each_suggested_line_removes_its_finding():
    applied = 0
    for case in MISTAKES:
        for finding in check_commands(case["commands"]):
            if finding.replacement:
                after = check_commands(with_replacement(case["commands"], finding))
                assert (finding.code, finding.node) not in [(f.code, f.node) for f in after], case["id"]
                applied += 1
    assert applied >= len(MISTAKES) // 3


@pytest.mark.parametrize("path", sorted((EXAMPLES / "graphs").glob("*.json")), ids=lambda path: path.stem)
def test_a_shipped_example_has_no_error_or_warning(path):
    graph = read_graph(path.read_bytes(), path.name, LIMITS)
    environment = replace(
        ENVIRONMENT,
        tasks=lambda: (*ENVIRONMENT.tasks(), "llm.chat"),
        graphs=lambda: [other.stem for other in path.parent.glob("*.json")],
        flows=lambda: [flow.stem for flow in (EXAMPLES / "flows").glob("*.yml")],
    )
    assert serious(check_graph(graph, environment)) == []
