"""Graphs for the checker's tests, and what to do with its findings."""

import re
from itertools import pairwise

from engine.analysis.checks import Environment, Finding, check_graph
from engine.authoring.session.refusals import RefusedNodes
from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.language.commands import parse_command
from engine.language.graph.editor import Editor
from engine.language.model import Graph
from engine.language.script import parse_script
from engine.runtime.task_descriptions import TaskDescription
from engine.workspace.adapters.python_steps import PythonSteps
from engine.workspace.config import Config
from tests.support.piggy_bank import PIGGY_BANK

LIMITS = Limits()
SETTINGS = {
    "WEBHOOK_SECRET": "a-key",
    "rate": 2,
    "crm.host": "https://crm.example.com",
    "TOKEN": "s3cret-value",
    "SHOP_API_KEY": "k-123456",
}
TASKS = ("no.op", "async.http.request", "v1.redis.persist.model", "v1.redis.retrieve.model")
DEPLOYED = {"piggy-bank": PIGGY_BANK, "slow-report": "create node root\ndeadline=10m"}
SKILLS = {"mapping": "data.mapper", "statement": "math", "dictionary": "api.fetcher", "task": "task"}


def posts(graph, node):
    providers = (graph.find(graph.find(name).text("provider")) for name in node.lines("dictionary"))
    return any(provider.text("method") == "POST" for provider in providers)


_SEARCH = {"properties": {"query": {"type": "string"}, "limit": {"type": "integer"}}, "required": ["query"]}
OUTSIDE_TASKS = (
    TaskDescription("mcp.notes.search", "read", input_schema=_SEARCH),
    TaskDescription(
        "mcp.stopped.search", "write", unavailable=Problem("server-unavailable", "It is down", "Start it.")
    ),
)

ENVIRONMENT = Environment(
    describe_task={task.name: task for task in OUTSIDE_TASKS}.get,
    tasks=lambda: (*TASKS, "v1.demo.task", "v1.hello.task", "v1.file.state.store"),
    graphs=lambda: ("child", "piggy-bank", "slow-report"),
    deployed=lambda graph_id: from_script(DEPLOYED[graph_id]) if graph_id in DEPLOYED else None,
    flows=lambda: ("relay",),
    setting=SETTINGS.get,
    limits=LIMITS,
    single_shot=posts,
    has_feature=lambda name: name != "shop-login",
    python=PythonSteps(Config),
)


def from_script(script, graph=None):
    editor = Editor(graph or Graph(), LIMITS)
    editor.apply_script(parse_script(script, LIMITS))
    return editor.graph()


def check_script(script, environment=ENVIRONMENT):
    try:
        return check_graph(from_script(script), environment)
    except Problem as problem:
        return [Finding.of(problem)]


def check_commands(commands, environment=ENVIRONMENT):
    """As an author who carries on after a refusal would see it."""
    editor, refused, found = Editor(Graph(), LIMITS), RefusedNodes(), []
    for text in commands:
        command = None
        try:
            editor.apply(command := parse_command(text))
        except Problem as problem:
            found.append(Finding.of(refused.explain(problem, command, editor.graph)))
    return found + check_graph(editor.graph(), environment)


def serious(findings):
    return [(finding.code, finding.node) for finding in findings if finding.severity != "hint"]


def sketch(links, **nodes):
    """The commands for a graph.

    `links` has chains such as `root>a>end`. A node is its lines, with ` ; ` between them: `key=value` is a property,
    a line that starts with a keyword is a statement, `IF: test ? a : b` is an IF, and any other line is a mapping.
    """
    chains = [chain.split(">") for chain in links.split()]
    names = dict.fromkeys(["root", "end", *nodes, *(name for chain in chains for name in chain)])
    nodes.setdefault("root", "purpose=Test")
    pairs = (pair for chain in chains for pair in pairwise(chain))
    return [_create(name, nodes.get(name, "")) for name in names] + [
        f"connect {a} to {b} with to-{b}" for a, b in pairs
    ]


def _create(name, text):
    lines = [_line(line) for line in text.split(" ; ") if line]
    keys = [re.split(r"[=\[]", line)[0] for line in lines]
    skill = next((SKILLS[key] for key in keys if key in SKILLS), "extension" if "extension" in keys else None)
    if skill and "skill" not in keys:
        lines.append(f"skill=graph.{skill}")
    kind = "Dictionary" if "provider" in keys else "Step"
    return "\n".join([f"create node {name}", f"with type {kind}", *(line for line in lines if line != "skill=")])


def _line(line):
    if line in ("join", "island"):
        return f"skill=graph.{line}"
    if re.match(r"[\w.]+(\[\])?=", line):
        return line
    if parts := re.fullmatch(r"(IF: .*) \? (.*) : (.*)", line):
        return f"statement[]='''\n{parts[1]}\nTHEN: {parts[2]}\nELSE: {parts[3]}\n'''"
    return f"statement[]={line}" if re.match(r"[A-Z]+(:|$)", line) else f"mapping[]={line}"


def with_replacement(commands, finding):
    """The commands after the finding's replacement is applied in the way that docs/checks.md gives."""
    if finding.replacement.startswith("connect "):
        return [*commands, finding.replacement]
    at = next(at for at, command in enumerate(commands) if command.split()[:3] == ["create", "node", finding.node])
    mended, count = f"{commands[at]}\n{finding.replacement}", 1
    if finding.line:
        line = re.escape(finding.line).replace(re.escape("***"), ".*")
        mended, count = re.subn(f"^{line}$", lambda _: finding.replacement, commands[at], count=1, flags=re.M)
    assert count == 1, f"{finding.line} is not in {commands[at]}"
    return [*commands[:at], mended, *commands[at + 1 :]]
