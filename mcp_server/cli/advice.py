"""The engine's advice is worded for an agent with MCP tools. This is the same advice for a person at a terminal.

Whole phrases are replaced, never a bare tool's name, which may also be the name of somebody's graph or node.
"""

import re
from typing import Any

_LIST_GRAPHS = "`list graphs` in `minigraph console`"
_STEER = "`minigraph workflows GRAPH CID ACTION`"
_CANCEL = "`minigraph workflows GRAPH CID cancel`"
_FOLLOW = "`minigraph runs RUN_ID`"
_ONE_AT_A_TIME = "Send one command at a time, with an empty line after each block."
_PHRASES = {
    "list_graphs shows the": f"{_LIST_GRAPHS} shows the",
    "list_graphs kind=flows shows": "`list flows` in `minigraph console` shows",
    "; list_graphs kind=tasks shows the others.": ".",
    "list_graphs kind=tasks shows the tools on offer.": "Check the name against that server's own list of tools.",
    "list_graphs kind=tasks shows its tools.": "Check the name against that server's own list of tools.",
    "import_graph it, then deploy_graph.": "`import graph from ID` in `minigraph console`, then `minigraph deploy`.",
    "Remove old sessions with delete_graph, or raise": "Use a session that exists, or raise",
    "with describe_graph, then repeat the edit with if_revision=": "again, then repeat the edit on revision ",
    "the event.http entries that describe_graph gives": "an event.http entry for each such task",
    "deploy with force=true": "deploy with --force",
    "deploy_graph with force=true": "`minigraph deploy --force`",
    "Deploy it with as_tool=false": "Remove mcp_tool from root, or use `minigraph deploy --no-tool`",
    "give run or instantiate_graph a body": "use `minigraph run --session NAME --body JSON`",
    " (the tool instantiate_graph, or run with a body)": "",
    "help shows a script": "`minigraph help` shows a script",
    "help python lists": "`minigraph help python` lists",
    "`help topics` lists": "`minigraph help topics` lists",
    "cancel it with steer_workflow": f"cancel it with {_CANCEL}",
    "cancel them with steer_workflow": f"cancel them with {_CANCEL}",
    "se steer_workflow: skip": f"se {_STEER}: skip",
    "steer_workflow needs session=": "`minigraph workflows` needs --session ",
    'its action "clear" starts over': "--clear starts over",
    "call_graph with background=true, or the header": "use the header",
    "follow_run says": f"{_FOLLOW} says",
    "follow_run finds": f"{_FOLLOW} finds",
    "follow_run gives": f"{_FOLLOW} gives",
    "follow_run shows": f"{_FOLLOW} shows",
    "list_workflows shows": "`minigraph workflows` shows",
    "Those of dry runs need session.": "Those of dry runs need --session.",
    "from list_workflows with this cid": "from `minigraph workflows GRAPH CID`",
    "stands with list_workflows": "stands with `minigraph workflows GRAPH CID`",
    "Send one command at a time, or give them all to the build tool as a script.": _ONE_AT_A_TIME,
    "Send one command at a time, or give several edits to the build tool as a script.": _ONE_AT_A_TIME,
    "give it to build as graph, not as script": "save it in a file whose name ends in .json",
}
_PHRASE = re.compile("|".join(map(re.escape, _PHRASES)))
_HELP_TOPIC = re.compile(r"(?:(?<=[Ss]ee )|(?<=\())help [a-z][a-z.-]*[a-z]")
_OUT_OF_A_SCRIPT = re.compile(r"(?<=Take it out of the script and use )the [\w ]+ tool(?:, or pass bodies to build)?")
_ADVICE_KEYS = frozenset({"fix", "error", "message", "also"})
_DATA_KEYS = frozenset({"body", "headers", "output", "trace", "model", "expected", "actual"})


def for_terminal(text: str) -> str:
    text = _OUT_OF_A_SCRIPT.sub("it in `minigraph console`", text)
    text = _HELP_TOPIC.sub(r"`minigraph \g<0>`", text)
    return _PHRASE.sub(lambda match: _PHRASES[match[0]], text)


def with_terminal_advice(data: Any, is_advice: bool = False) -> Any:
    """A report with its advice reworded. What a graph was given or gave stays as it is."""
    if type(data) is dict:
        return {
            key: item if key in _DATA_KEYS else with_terminal_advice(item, key in _ADVICE_KEYS)
            for key, item in data.items()
        }
    if type(data) is list:
        return [with_terminal_advice(item, is_advice) for item in data]
    return for_terminal(data) if is_advice and type(data) is str else data
