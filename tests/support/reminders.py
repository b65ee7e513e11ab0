"""Workflows with a wake-up, which write to a `Shop`."""

from tests.support.workflows import node, workflow, write


def reminding(wake_after="2d", ttl="9d"):
    """`wait` ships on a yes. Woken, it sends a reminder and pauses there again, as it does for any other call."""
    wait = node(
        "wait",
        "math",
        *([f"wake_after={wake_after}"] if wake_after else []),
        "statement[]=MAPPING: model.run -> output.body.run",
        "statement[]=MAPPING: f:now() -> output.body.now",
        "statement[]=MAPPING: f:defaultValue(input.body.yes, boolean(false)) -> model.yes",
        "statement[]=MAPPING: f:isNull(output.body.reminded) -> model.not_yet",
        "statement[]='''\nIF: {model.run} == 'wake' && {model.not_yet}\nTHEN: remind\nELSE: next\n'''",
        "statement[]='''\nIF: {model.yes}\nTHEN: ship\nELSE: suspend\n'''",
    )
    again = node(
        "again",
        "math",
        "statement[]=MAPPING: boolean(true) -> output.body.reminded",
        "statement[]=RESET: wait, remind, again",
        "statement[]=NEXT: wait",
    )
    nodes = [wait, write("remind"), again, write("ship")]
    return workflow(nodes, "resume wait", "remind again", "ship done", ttl=ttl)


def escalating(wake_after="1s", ttl="1h"):
    """It pauses, and then either ships or, if it is woken, escalates."""
    wait = node(
        "wait",
        "math",
        f"wake_after={wake_after}",
        "statement[]='''\nIF: {model.run} == 'fresh'\nTHEN: suspend\nELSE: next\n'''",
        "statement[]='''\nIF: {model.run} == 'wake'\nTHEN: escalate\nELSE: ship\n'''",
    )
    return workflow([wait, write("escalate"), write("ship")], "resume wait", "escalate done", "ship done", ttl=ttl)
