"""`minigraph init`"""

import json
import sys
from pathlib import Path

import click

from engine.authoring.surface.graphs import Editor, Graph, parse_script, write_graph
from engine.authoring.surface.values import Limits, Problem
from engine.authoring.surface.workspace import CONFIG_FILE, find_workspace
from mcp_server.cli import common

_GRAPH_FILE, _TEST_FILE = "graphs/hello.json", "graph-tests/hello.yaml"

_CONFIG = """\
# A MiniGraph workspace. Every setting is optional, and edits take effect at once.

[config]  # values for ${key} and map(key)
# "crm.host" = "https://crm.example.com"

[secrets]  # the only environment variables that graphs can read; masked wherever state is shown
# env = ["CRM_TOKEN"]

[tasks]  # Python functions for graph.task; one that changes another system declares so
# "v1.price" = "tasks.py:price"
# "v1.notify" = { call = "tasks.py:notify", effect = "write" }

[network]  # the hosts that graphs may call (unset: any), and whether they may change them: ask, allow or deny
# allow = ["crm.example.com"]
# writes = "ask"

[compat]  # the dialect of flows, and of graphs that name none on their root (unset: 4.11)
# mercury = "4.12"
"""

_SCRIPT = """\
create node root
with type Root
name=hello
mercury=4.12
purpose=Greet the caller by name

create node check
with type Decision
skill=graph.math
statement[]=MAPPING: f:isNull(input.body.name) -> model.nameless
statement[]='''
IF: {model.nameless}
THEN: refuse
ELSE: greet
'''

create node greet
with type Mapper
skill=graph.data.mapper
mapping[]=f:concat(text(Hello ), input.body.name) -> output.body.greeting

create node refuse
with type Mapper
skill=graph.data.mapper
mapping[]=int(422) -> output.status
mapping[]=text(name is required) -> output.body.problem

create node end
with type End

connect root to check with then
connect check to greet with named
connect check to refuse with nameless
connect greet to end with done
connect refuse to end with done
"""

_TESTS = """\
# Tests of graphs/hello.json. `minigraph test` runs them, and so does deploy_graph.
# Keys that an expectation leaves out are not compared.
version: 1
cases:
  - name: greets the caller
    body: {name: Ada}
    expect:
      body: {greeting: Hello Ada}

  - name: refuses a request with no name
    body: {}
    expect:
      status: 422
      body: {problem: name is required}
      visits: [refuse]
"""

_IGNORED = """\
# Drafts, recorded runs and suspended workflows
.minigraph/
"""


@click.command("init")
@click.argument("directory", metavar="[DIR]", required=False)
@common.json_option
@click.pass_context
def command(context: click.Context, directory: str | None, as_json: bool) -> None:
    """Make a workspace in DIR (default: here), with a graph and its test. Files that exist are left as they are."""
    try:
        root = find_workspace(directory or context.find_root().obj or ".")
        created, kept = _make(root)
    except Problem as problem:
        report = common.failed(problem)
        click.echo(json.dumps(report.data) if as_json else report.notes, err=not as_json)
        sys.exit(report.exit_code)
    if as_json:
        click.echo(json.dumps({"ok": True, "workspace": str(root), "created": created, "kept": kept}))
        return
    lines = [f"Workspace {root}", *(f"  created {name}" for name in created), *(f"  kept    {name}" for name in kept)]
    click.echo("\n".join([*lines, "In that folder, try: minigraph test"]))


def _make(root: Path) -> tuple[list[str], list[str]]:
    """The files that were created, and those that were there already."""
    editor = Editor(Graph(), Limits())
    editor.apply_script(parse_script(_SCRIPT, Limits()))
    contents = {
        CONFIG_FILE: _CONFIG.encode(),
        ".gitignore": _IGNORED.encode(),
        _GRAPH_FILE: write_graph(editor.graph()),
    }
    created = [name for name, content in contents.items() if _create(root / name, content)]
    # Our test would fail somebody else's graph of that name.
    if _GRAPH_FILE in created and _create(root / _TEST_FILE, _TESTS.encode()):
        created.append(_TEST_FILE)
    return created, [name for name in (*contents, _TEST_FILE) if name not in created and (root / name).exists()]


def _create(path: Path, content: bytes) -> bool:
    try:
        if path.is_symlink() or path.exists():
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise Problem("cannot-save", f"{path} cannot be made: {error.strerror}", "Choose another folder.") from None
    return True
