"""`server.url` and `server.header[]`: where a node says that its function runs."""

import re
from collections.abc import Iterator

from engine.base.errors import Problem, clip
from engine.base.values import Value
from engine.language.model import RESUME, SUSPEND, TASK
from engine.language.plan.node_plan import NodePlan, Server
from engine.language.settings import fill_settings

SERVER_KEY = "server"

_SKILLS = (TASK, SUSPEND, RESUME)
_ADDRESS = re.compile(r"https?://[^\s/?#:][^\s]*")
_URL_FIX = "Write server.url=https://HOST, with a path if it is not /api/event."
_HEADER_FIX = "Write each as server.header[]=NAME: VALUE."


def lower_server(plan: NodePlan) -> None:
    """Sets `plan.server`, or the problem for which the gate refuses the graph."""
    if not _has_server(plan):
        return
    try:
        plan.server = _read(plan.properties[SERVER_KEY], plan)
    except Problem as problem:
        plan.server_problem = problem.again()


def server_of(plan: NodePlan) -> Server | None:
    """For compiling. `execute` passes no gate, and must not call a local task in place of the server's."""
    if plan.server_problem is not None:
        raise plan.server_problem.again()
    return plan.server


def server_problems(plan: NodePlan) -> Iterator[Problem]:
    """For any node, whether or not a run would reach it."""
    if plan.server_problem is not None:
        yield plan.server_problem.again()
    elif _has_server(plan) and plan.role not in _SKILLS:
        fix = f"If it is data, give it another name. Only {', '.join(_SKILLS)} take it."
        yield _refusal(plan, "The property server says where a task runs, and this node calls no task", fix)


def fixed_headers(plan: NodePlan) -> list[str]:
    """The names of the server's headers whose values are written out, with no `${…}`."""
    lines = plan.properties[SERVER_KEY].get("header", []) if plan.server else []
    return [line.partition(":")[0].strip() for line in lines if "${" not in line]


def _has_server(plan: NodePlan) -> bool:
    """An empty value is dropped from the properties before the gate sees them."""
    return plan.dialect.node_servers and plan.properties.get(SERVER_KEY) not in (None, {}, [])


def _read(written: Value, plan: NodePlan) -> Server:
    url = written.get("url") if type(written) is dict else None
    if type(url) is not str:
        raise _refusal(plan, "The property server has no url", _URL_FIX)
    if not _ADDRESS.fullmatch(address := _filled(url, plan).strip()):
        fix = _URL_FIX + (" Check that each ${key} in it is configured." if "${" in url else "")
        raise _refusal(plan, f"The server's url '{clip(url)}' is not an HTTP address", fix, f"server.url={url}")
    lines = written.get("header", [])
    if type(lines) is not list:
        raise _refusal(plan, "server.header is not a list", _HEADER_FIX)
    headers = {}
    for number, line in enumerate(lines, 1):
        name, colon, value = _filled(line, plan).partition(":") if type(line) is str else ("", "", "")
        if not colon or not name.strip():  # the line is not quoted, since it may be a bare credential
            raise _refusal(plan, f"Header {number} of the server is not NAME: VALUE", _HEADER_FIX)
        headers[name.strip()] = value.strip()
    return Server(address, headers)


def _filled(text: str, plan: NodePlan) -> str:
    return fill_settings(text, plan.setting) if "${" in text and plan.is_as_written() else text


def _refusal(plan: NodePlan, message: str, fix: str, line: str | None = None) -> Problem:
    return Problem("bad-server", message, fix, node=plan.alias, line=line)
