"""How a person can approve writes when their client did not put the question to them."""

import os
import shlex
import subprocess
from pathlib import Path
from urllib.parse import quote

from engine.authoring.surface.workspace import CONFIG_FILE
from mcp_server.env_option import env_arguments
from mcp_server.tools.arguments import InSession


def ways_to_approve(tool: str, arguments: InSession, root: Path, page: str | None) -> str:
    """`page` is the session's address in the Playground, if that is up."""

    def command(*words: str) -> str:
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        return f"`{join(['minigraph', *words, '--workspace', str(root), *env_arguments()])}`"

    session, graph_id = arguments.session, getattr(arguments, "graph_id", None)
    if tool == "deploy_graph":
        flags = {True: ["--as-tool"], False: ["--no-tool"], None: []}[getattr(arguments, "as_tool", None)]
        flags += ["--force"] if getattr(arguments, "force", False) else []
        flags += ["--version", str(version)] if (version := getattr(arguments, "version", None)) else []
        ways = [f"run {command('deploy', *filter(None, [graph_id]), '--session', session, *flags)} in a terminal"]
        ways += [f"use the Review view of the Playground page at {page}#review"] if page else []
    elif tool == "test_graph":
        ways = [
            f"run {command('test', graph_id or 'ID')} in a terminal, once the cases are saved and the graph exported"
        ]
    else:
        where = (
            f"at {page}" if page else f"({command('serve')} starts it; add ?session={quote(session)} to its address)"
        )
        ways = [
            f"run the draft in the Playground page {where}",
            f"run {command('run', '--session', session, '--body', 'JSON')} in a terminal",
        ]
    setting = f'set writes = "allow" under [network] in {root / CONFIG_FILE}, which ends all asking'
    return f"The person can approve it themselves: {'; '.join(ways)}; or {setting}."
