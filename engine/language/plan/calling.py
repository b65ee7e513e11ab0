"""Lowering the nodes that make calls: which calls they are, and which other nodes' lines run for them."""

from engine.base.errors import Problem, clip
from engine.language.model import FLOW_PREFIX, HTTP_TASK, Graph, Node
from engine.language.plan.entry import Entry
from engine.language.plan.http_lines import BAD_PROPERTY, answer_head_lines, is_on
from engine.language.plan.node_plan import DICTIONARY, PROVIDER, CallSite, Fetch, Form, Neighbours, NodePlan
from engine.language.plan.server import lower_server
from engine.language.python_code import PythonStep, is_code_without_run, signature_of, step_code
from engine.language.sources import Constant, Source
from engine.language.statements import NEXT, SINK

_ANSWER = Entry("", "", "", "", writes=("result",))  # the step at which a task or an extension answers


def finish_task(plan: NodePlan) -> None:
    name = plan.text("task")
    code = step_code(plan.properties)
    plan.python_lacks_run = code is None and is_code_without_run(plan.properties)
    if name and code is not None:
        is_readable = len(code) <= plan.limits.python_code  # longer code is refused, and so need not be parsed
        plan.python = PythonStep(name, code, signature_of(code) if is_readable else None)
        plan.calls = [CallSite("python", name)]
    elif name == HTTP_TASK:
        plan.calls = [_http_task_call(plan)]
    elif name:
        plan.calls = [CallSite("task", name)]
    _send_to_server(plan)
    plan.steps = _around(plan, [_ANSWER])


def finish_store_call(plan: NodePlan) -> None:
    """graph.suspend and graph.resume build their own request, and map no answer."""
    if name := plan.text("task"):
        plan.calls = [CallSite("http" if name == HTTP_TASK else "task", name)]
    _send_to_server(plan)


def _send_to_server(plan: NodePlan) -> None:
    """A node's own server beats any task of that name, and its own code too."""
    lower_server(plan)
    if plan.server is not None:
        plan.calls = [CallSite("remote", site.target, "POST", plan.server.url) for site in plan.calls]


def finish_extension(plan: NodePlan) -> None:
    if name := plan.text("extension"):
        plan.calls = [CallSite("flow" if name.startswith(FLOW_PREFIX) else "graph", name)]
    plan.steps = _around(plan, [] if plan.is_async else [_ANSWER])


def finish_fetcher(plan: NodePlan) -> None:
    plan.steps = _around(plan, [])


def link_dictionaries(plan: NodePlan, neighbours: Neighbours) -> None:
    plan.fetches = [_fetch(entry, neighbours) for entry in plan.lines("dictionary")]
    borrowed: list[Entry] = []
    calls = []
    for dictionary, provider, _ in plan.fetches:
        if dictionary is not None:
            request = [*provider.lines("input"), *provider.lines("clear")] if provider else []
            answer = [*answer_head_lines(dictionary), *dictionary.lines("output")]
            borrowed += [*dictionary.lines("input"), *request, *answer]
        if provider is not None:
            method, url, effect = (provider.text(key) or None for key in ("method", "url", "effect"))
            calls.append(CallSite("http", provider.alias, method, url, effect))
    plan.calls, plan.steps = calls, _around(plan, borrowed)


def _around(plan: NodePlan, call: list[Entry]) -> list[Entry]:
    if not plan.iterates:
        return [*plan.by_key.get("input", ()), *call, *plan.by_key.get("output", ())]
    settles = is_on(plan, "settle") and not plan.is_async
    outcomes = [Entry("", "", "", "", writes=(plan.alias, "outcomes"))] if settles else []
    return [*plan.lines("for_each"), *plan.lines("input"), *call, *outcomes, *plan.lines("output")]


def _fetch(entry: Entry, neighbours: Neighbours) -> Fetch:
    dictionary = provider = None
    try:
        dictionary = neighbours.alone(_named_by(entry, neighbours.graph), DICTIONARY)
        _require(dictionary, "provider")
        provider = neighbours.alone(_named_by(dictionary.lines("provider")[0], neighbours.graph), PROVIDER)
        _require(provider, "url")
        _require(provider, "method")
        if not (url := provider.text("url")).startswith(("http://", "https://")):
            fix = "Start it with http:// or https://. If it uses ${key}, set that key under [config]."
            raise Problem("missing-property", f"The url '{clip(url)}' is not absolute", fix, node=provider.alias)
        for line in (*dictionary.entries, *provider.entries):
            if line.refusal and line.refusal.code == BAD_PROPERTY:
                raise line.refusal.again().at(line.site._replace(line=line.line))
    except Problem as problem:
        return Fetch(dictionary, provider, problem.again())
    return Fetch(dictionary, provider)


def _named_by(entry: Entry, graph: Graph) -> Node:
    try:
        return graph.node(entry.text.strip())
    except Problem as problem:
        raise problem.at(entry.site._replace(line=entry.line)) from None


def _require(plan: NodePlan, key: str) -> None:
    if not plan.text(key):
        fix = f"Add the line {plan.declaration.by_key[key].required}"
        raise Problem("missing-property", f"{plan.alias} has no {key}", fix, node=plan.alias)


def _http_task_call(plan: NodePlan) -> CallSite:
    """Approval rests on the method and the host, so any doubt about them gives None."""
    known: dict[str, str | None] = {"method": "GET", "host": None}
    for entry in plan.lines("input"):
        if entry.place == "body":
            known = dict.fromkeys(known)
        elif entry.source is not None and entry.target in known:
            known[entry.target] = _fixed_text(entry.source, plan)
    return CallSite("http", HTTP_TASK, known["method"], (known["host"] or "").strip() or None)


def _fixed_text(source: Source, plan: NodePlan) -> str | None:
    if not (isinstance(source, Constant) and source.body.is_fixed and source.kind in ("text", "map")):
        return None
    value = source.body.text if source.kind == "text" else plan.setting(source.body.text.strip())
    return value if type(value) is str else None


def _node_name(entry: Entry, plan: NodePlan) -> None:
    if (name := entry.text.strip()) and (entry.key != "exception" or name not in (NEXT, SINK)):
        entry.names = ((entry.key, name),)


NODE_NAME = Form("node name", _node_name)
