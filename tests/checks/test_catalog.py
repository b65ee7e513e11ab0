"""catalog/checks.json says what the code does, and the reverse."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import pytest

import catalog
import engine
from engine.analysis.checks import registry, rules
from engine.workspace.adapters.python_steps import PythonSteps
from engine.workspace.config import Config
from tests.checks.drafts import ENVIRONMENT, check_script

CHECKS = catalog.data("checks")["checks"]
CODES = {check["code"] for check in CHECKS}
RUN_ONLY = {warning["code"] for warning in catalog.data("checks")["warnings"]}
ENGINE = Path(engine.__file__).parent
# These are mistakes only in a workspace that is set up so.
ENVIRONMENTS = {"python-off": replace(ENVIRONMENT, python=PythonSteps(lambda: Config(python_steps=False)))}
each_check = pytest.mark.parametrize("check", CHECKS, ids=lambda check: check["code"])


def codes_passed_to(functions, folder):
    """The texts shaped like a code among the first arguments of calls to these functions."""
    for path in folder.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] in functions:
                texts = (argument.value for argument in call.args[:2] if isinstance(argument, ast.Constant))
                yield from (text for text in texts if re.fullmatch(r"[a-z]+(-[a-z]+)+", str(text)))


def about(check, findings):
    """Most examples name no dialect, so that each shows one thing. The hint on that is left aside."""
    return [each for each in findings if each.code != "dialect-differs" or each.code == check["code"]]


@each_check
def test_the_wrong_example_gives_its_code_and_no_other(check):
    findings = check_script(check["wrong"], ENVIRONMENTS.get(check["code"], ENVIRONMENT))
    found = {(finding.code, finding.severity) for finding in about(check, findings)}
    assert found == {(check["code"], check["severity"])}


@each_check
def test_the_right_example_has_no_finding(check):
    assert about(check, check_script(check["right"])) == []


def test_the_codes_that_rules_declare_are_those_of_the_catalog():
    registry.load_rules(rules.__name__)
    declared = set().union(*(each.codes for each in vars(registry).values() if isinstance(each, registry.Rules)))
    reported = set(codes_passed_to({"report_line", "report_node", "Report"}, ENGINE / "analysis" / "checks"))
    assert len(reported) > 40
    assert reported | registry.HIDING_THE_WALK <= declared <= CODES
    assert CODES - declared == {"reserved-name", "unquoted-multiline"}  # such a command is refused


def test_the_warnings_are_those_that_only_a_run_gives():
    warned = set(codes_passed_to({"warn", "_warning", "RunWarning"}, ENGINE))
    assert warned - CODES == RUN_ONLY


def test_the_manual_lists_every_code():
    manual = (ENGINE.parent / "docs" / "checks.md").read_text(encoding="utf-8")
    assert {code for code in CODES if f"`{code}`" not in manual} == set()
