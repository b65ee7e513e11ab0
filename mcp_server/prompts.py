"""The MCP prompts."""

from typing import NamedTuple

import mcp_types as types
from mcp.shared.exceptions import MCPError

from engine.authoring.surface.sessions import help_text


class _Prompt(NamedTuple):
    description: str
    argument: str
    argument_description: str
    template: str


_PROMPTS = {
    "author_graph": _Prompt(
        "Write a graph from a contract, and prove it with tests",
        "contract",
        "What the graph takes, what it gives, and which services it may call",
        "Write a MiniGraph graph that meets this contract:\n\n{value}\n\n"
        "Call build with a script and sample bodies. Mend every error and warning that it reports. Then call "
        "test_graph with save=true and a case for each branch, mocking the services. Deploy only if I ask.\n\n{guide}",
    ),
    "debug_run": _Prompt(
        "Find out why a run failed or gave the wrong answer",
        "run_id",
        "The run_id of the run",
        "Find out what went wrong in the MiniGraph run {value}.\n\n"
        "Call inspect with that run_id and no key for its warnings and trace. For a wrong value, inspect its key: "
        "the reply names the node and line that wrote it. Call check_graph too. Tell me the cause, mend it with "
        "update_node, run the same input again, and keep the case with test_graph from_run.",
    ),
}


async def list_prompts(context: object, params: object) -> types.ListPromptsResult:
    def listing(name: str, prompt: _Prompt) -> types.Prompt:
        argument = types.PromptArgument(name=prompt.argument, description=prompt.argument_description, required=True)
        return types.Prompt(name=name, description=prompt.description, arguments=[argument])

    return types.ListPromptsResult(prompts=[listing(name, prompt) for name, prompt in _PROMPTS.items()])


async def get_prompt(context: object, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    prompt = _PROMPTS.get(params.name)
    if prompt is None:
        raise MCPError(types.INVALID_PARAMS, f"There is no prompt {params.name!r}. Use {' or '.join(_PROMPTS)}.")
    value = (params.arguments or {}).get(prompt.argument)
    if not value:
        raise MCPError(types.INVALID_PARAMS, f"{params.name} needs the argument {prompt.argument}.")
    content = types.TextContent(type="text", text=prompt.template.format(value=value, guide=help_text("")))
    return types.GetPromptResult(
        description=prompt.description, messages=[types.PromptMessage(role="user", content=content)]
    )
