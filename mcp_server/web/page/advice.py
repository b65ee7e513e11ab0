"""The engine's advice is worded for an agent with MCP tools. This is the same advice for a person at the page."""

import re

_IN_WORKFLOWS = "in the Workflows view"
_PHRASES = {
    "This dry run can change other systems": "This run is real, and can change other systems",
    "list_graphs shows the": "Open shows the",
    "list_graphs kind=flows shows": "`list flows` in the console shows",
    "; list_graphs kind=tasks shows the others.": ".",
    "list_graphs kind=tasks shows the tools on offer.": "Check the name against that server's own list of tools.",
    "list_graphs kind=tasks shows its tools.": "Check the name against that server's own list of tools.",
    "import_graph it, then deploy_graph.": "open it, then deploy it in the Review view.",
    "Instantiate again, or give run a body.": "Press Run, or `instantiate graph` again.",
    " (the tool instantiate_graph, or run with a body)": "",
    "give run or instantiate_graph a body": "use the Run tab",
    "the instantiate_graph tool, or pass bodies to build": "the Run tab",
    "the run tool, or pass bodies to build": "the Run button",
    ", or give them all to the build tool as a script": "",
    ", or give several edits to the build tool as a script": "",
    "give it to build as graph, not as script": "save it in a file, and use Open",
    "Send it on the Playground's WebSocket. With MCP, name the session in each call instead.": (
        "To watch another session, choose it at the top of the page."
    ),
    "is only for a Playground console": "is only for Mercury's own console",
    "deploy_graph with force=true goes": "Deploying anyway goes",
    "deploy with force=true": "deploy anyway",
    "cancel it with steer_workflow": f"cancel it {_IN_WORKFLOWS}",
    "cancel them with steer_workflow": f"cancel them {_IN_WORKFLOWS}",
    "se steer_workflow: skip": "se the Workflows view: skip",
    "list_workflows shows": "The Workflows view shows",
    "stands with list_workflows": f"stands {_IN_WORKFLOWS}",
}
_PHRASE = re.compile("|".join(map(re.escape, _PHRASES)))
_PATTERNS = {
    r"(?<=Take it out of the script and )use the [\w ]+ tool": "send it by itself",
    r"with describe_graph, then repeat the edit with if_revision=\d+": "again, then repeat the edit",
    r"steer_workflow needs session=.*? starts over": f"it is under Dry runs {_IN_WORKFLOWS}",
    r"It is deployed: `call_graph` with .*": "Press **Load this graph**, then run it with one of these bodies.",
    r"The cid is the `x-correlation-id` header of `call_graph`.*": "The cid is the correlation id in the Run tab.",
}


def for_page(text: str) -> str:
    text = _PHRASE.sub(lambda match: _PHRASES[match[0]], text)
    for pattern, wording in _PATTERNS.items():
        text = re.sub(pattern, wording, text)
    return text
