"""`minigraph console`"""

import asyncio
import io
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

import click

from engine.authoring.surface.runs import Ask, Consent
from engine.authoring.surface.sessions import DEFAULT_SESSION, Options, Reply, Session, SessionEvent
from engine.authoring.surface.values import Problem
from mcp_server.cli import common
from mcp_server.cli.advice import for_terminal
from mcp_server.cli.console_lines import LEAVING, split_commands

INTERRUPTED = 130
_GREETING = "Tab completes, and an empty line ends a block. Ctrl-C cancels, Ctrl-D leaves. `help commands` lists them."


@click.command("console")
@click.option("--session", "name", default=DEFAULT_SESSION, show_default=True, help="The draft to work on.")
@common.confirm_option
@common.workspace_option
def command(name: str, confirm_writes: bool, workspace: str | None) -> None:
    """Type MiniGraph commands, or pipe them in. The draft is the one that MCP clients see under that name.

    With piped commands the exit code is 1 if any of them failed.
    """
    workbench = common.open_workbench(workspace)
    try:
        session = workbench.session(name)
    except Problem as problem:
        raise click.UsageError(str(problem)) from None
    with asyncio.Runner() as loop:
        try:
            is_piped = not sys.stdin.isatty()  # asked now, because playing the commands closes it
            exit_code = (_play if is_piped else _converse)(session, loop, confirm_writes)
            if is_piped:
                loop.run(workbench.runner.background.drain())
        except KeyboardInterrupt:
            exit_code = INTERRUPTED
        finally:
            loop.run(workbench.aclose())
    sys.exit(exit_code)


def _converse(session: Session, loop: asyncio.Runner, confirmed: bool) -> int:
    from mcp_server.cli.console_prompt import Prompt

    prompt = Prompt(session)
    console = _Console(session, None if confirmed else prompt.ask, confirmed)
    click.secho(_GREETING, dim=True)
    while (typed := loop.run(prompt.read())) is not None:
        commands = list(split_commands(typed.split("\n")))
        try:
            for text in _until_leaving(commands):
                loop.run(console.perform(text, echo=len(commands) > 1))
        except KeyboardInterrupt:
            click.secho("\nCancelled", fg="red")
        if any(text.lower() in LEAVING for text in commands):
            break
    return common.GOOD


def _play(session: Session, loop: asyncio.Runner, confirmed: bool) -> int:
    console = _Console(session, None, confirmed)
    lines = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8", errors="replace")
    outcomes = {loop.run(console.perform(text, echo=True)) for text in _until_leaving(split_commands(lines))}
    return common.GRAPH_AT_FAULT if False in outcomes else common.GOOD


def _until_leaving(commands: Iterable[str]) -> Iterator[str]:
    for text in commands:
        if text.lower() in LEAVING:
            return
        yield text


class _Console:
    def __init__(self, session: Session, ask: Ask | None, confirmed: bool) -> None:
        self._session = session
        asks = None if ask is None else lambda question: ask(common.printable(question))
        self._options = Options(consent=Consent(asks, confirmed, "start the console with --confirm-writes"))
        self._skips_echo = False
        session.listeners.append(self._show)

    async def perform(self, text: str, echo: bool) -> bool:
        self._session.workspace.refresh()
        self._skips_echo = not echo
        reply = await self._session.console(text, self._options)
        for note in _notes(reply):
            click.secho(
                common.printable(self._session.workspace.masker.text(for_terminal(note))), fg="yellow", err=True
            )
        return reply.problem is None

    def _show(self, event: SessionEvent) -> None:
        if self._skips_echo:
            self._skips_echo = False
        elif event.kind in ("message", "result"):
            text = event.data if event.kind == "message" else json.dumps(event.data, indent=2, ensure_ascii=False)
            text = for_terminal(text) if event.tone == "error" else text
            with suppress(OSError):  # a listener must not raise, even into a closed pipe
                click.echo(common.printable(text).rstrip("\n"))


def _notes(reply: Reply) -> Iterator[str]:
    """What the tools report beside the console's own lines."""
    yield from (str(finding) for finding in reply.findings if finding.severity != "hint")
    for warning in (*reply.warnings, *(warning for record in reply.runs for warning in record.warnings)):
        yield f"warning {warning.code}: {warning.node and f'{warning.node}: '}{warning.message}. {warning.fix}"
