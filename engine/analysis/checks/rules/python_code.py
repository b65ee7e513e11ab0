"""The code of a Python step: whether it compiles, has a `run`, and finds the names and keys that it uses."""

import ast
from collections.abc import Iterator

from engine.analysis.checks.environment import PythonJudge
from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.language.plan.node_plan import NodePlan
from engine.language.python_code import Objection, line_of, no_run, run_function, syntax_tree
from engine.language.python_outline import Need, keys_read, names_bound, needs_of, returns_nothing, unfilled_parameter

_MOST_NEEDS = 300  # each is a question to the sandbox
_ABSENCE = ("ModuleNotFoundError", "ImportError", "AttributeError", "NameError")
# The sandbox has these names, and refuses every use of them.
_SEALED = ("open", "os.environ", "os.getenv", "os.urandom", "os.listdir", "os.walk")
_SEALED_FIX = "A step has no files or environment. Map what it needs in with input[], or use the random module."
_INSTEAD = {
    "datetime.UTC": "Use datetime.timezone.utc.",
    "datetime.datetime.utcnow": "Use now(timezone.utc).",
    "collections.OrderedDict": "Use a dict, which keeps its order.",
    "true": "Write True.",
    "false": "Write False.",
    "null": "Write None.",
    "operator": 'Use a lambda, as in key=lambda row: row["total"].',
    "uuid": "Map one in: input[]=f:uuid() -> id",
}


@neighbour_rule(
    *("python-off", "python-syntax", "python-no-run", "python-no-result", "python-lacks", "python-key"),
    when=lambda node: node.python or node.python_lacks_run,
)
def python_code(review: Review, plan: NodePlan) -> Iterator[Report]:
    judge = review.environment.python
    if plan.python is None:
        if plan.text("task") not in review.tasks:
            yield report_node(plan, "python-no-run", no_run().message, no_run().fix)
    elif judge is not None:
        try:
            if refusal := judge.refusal(plan.python.code):
                raise refusal
            if "python reports" not in plan.derived:
                plan.derived["python reports"] = list(_reports(judge, plan, plan.python.code))
            yield from plan.derived["python reports"]
        except Problem as problem:
            yield report_node(plan, "python-off", problem.message, problem.fix)


def _reports(judge: PythonJudge, plan: NodePlan, code: str) -> Iterator[Report]:
    def at(line: int, kind: str, message: str, fix: str) -> Report:
        return Report(kind, plan.alias, f"Line {line} of the code: {message}", fix, clip(line_of(code, line), 300))

    if objection := judge.compiled(code):
        fix = "Mend the line." if objection.kind == "SyntaxError" else "Write it another way; see help python."
        yield at(objection.line, "python-syntax", clip(objection.message, 300), fix)
        return
    tree = syntax_tree(code)
    if tree is None:
        return
    if (function := run_function(tree)) is None:
        yield report_node(plan, "python-no-run", no_run().message, no_run().fix)
    elif extra := unfilled_parameter(function):
        message = f"run is given only the body and headers, so nothing fills its parameter '{extra}'"
        yield at(function.lineno, "python-no-run", message, f'Write def run(body), and read body["{extra}"].')
    if function and returns_nothing(function) and _maps_result(plan):
        message = "run returns nothing, so output[] has no result to map"
        yield at(function.lineno, "python-no-result", message, "End it with return VALUE.")
    for need, message, fix in _lacking(judge, tree):
        yield at(need.line, "python-lacks", message, fix)
    if (given := _keys_given(plan)) is not None:
        for read in keys_read(tree):
            if read.is_dotted:
                message = f"the body is a dict, which has no attribute '{clip(read.key)}'"
                yield at(read.line, "python-key", message, f'Read it with ["{clip(read.key)}"].')
            elif read.key not in given:
                result = "reading it fails" if read.required else "it is never there"
                fix = did_you_mean(read.key, given, f"Add input[]=SOURCE -> {clip(read.key)}")
                report = at(read.line, "python-key", f"no input[] gives the key '{clip(read.key)}', so {result}", fix)
                yield report if read.required else report._replace(doubtful=True)


def _lacking(judge: PythonJudge, tree: ast.Module) -> Iterator[tuple[Need, str, str]]:
    """Once a module or a member is missing, what the code takes from it is no further mistake."""
    missing: list[str] = []
    for need in needs_of(tree)[:_MOST_NEEDS]:
        if any(_is_within(need.name, name) for name in missing):
            continue
        if sealed := next((name for name in _SEALED if _is_within(need.name, name)), None):
            missing.append(sealed)
            yield need, f"the sandbox refuses {sealed}", _SEALED_FIX
        elif (objection := judge.ran(need.trial)) and (told := _explained(judge, need, objection, tree)):
            missing.append(need.name)
            yield need, told[0], _INSTEAD.get(need.name, told[1])


def _explained(judge: PythonJudge, need: Need, objection: Objection, tree: ast.Module) -> tuple[str, str] | None:
    """The message and the fix; None if the trial failed only for want of arguments."""
    name = clip(need.name)
    if need.instead:
        return f"the sandbox does not support {name}", need.instead
    if need.trial.startswith("class ") and objection.kind == "TypeError":
        return f"the sandbox cannot make a subclass of {name}", f"Use {name} itself."
    if objection.kind not in _ABSENCE:
        return None
    if need.is_module:
        return f"the sandbox has no module {name}", "help python lists its modules. Others need a workspace task."
    owner, _, member = need.name.rpartition(".")
    if owner:
        fix = did_you_mean(member, judge.members(owner), "Write it another way, or move the code to a workspace task.")
        return f"the sandbox has no {name}", fix
    if judge.ran(f"import {need.name}") is None:
        return f"'{name}' is not imported", f"Add the line: import {name}"
    fix = did_you_mean(need.name, names_bound(tree) - {need.name}, "Define it, or read it from body.")
    return f"'{name}' is neither defined here nor built into the sandbox", fix


def _is_within(name: str, outer: str) -> bool:
    return name == outer or name.startswith(f"{outer}.")


def _maps_result(plan: NodePlan) -> bool:
    return any(entry.source and entry.source.text.startswith("result") for entry in plan.lines("output"))


def _keys_given(plan: NodePlan) -> set[str] | None:
    """The top-level keys of the body; None if only a run can show them."""
    lines = plan.lines("input")
    if any(entry.place == "body" or entry.source is None or "{" in entry.target for entry in lines):
        return None
    return {entry.target.replace("[", ".").partition(".")[0] for entry in lines if entry.place == "field"}
