"""Reading commands and answers from a person at a terminal."""

from collections.abc import Iterable
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from engine.authoring.surface.sessions import Session
from engine.authoring.surface.workspace import Workspace, ignore_in_git
from mcp_server.cli.console_completion import ConsoleCompleter
from mcp_server.cli.console_lines import is_finished


class _Interrupted(Exception):
    """Ctrl-C at a prompt. KeyboardInterrupt would stop the event loop."""


class Prompt:
    def __init__(self, session: Session) -> None:
        label = f"{session.name}> "
        self._commands: PromptSession[str] = PromptSession(
            [("bold", label)],
            multiline=True,
            prompt_continuation="... ".rjust(len(label)),
            key_bindings=_enter_key(),
            history=_History(session.workspace),
            auto_suggest=AutoSuggestFromHistory(),
            completer=ConsoleCompleter(session),
            complete_while_typing=False,
            interrupt_exception=_Interrupted,
        )

    async def read(self) -> str | None:
        """None at Ctrl-D. Ctrl-C drops what was typed."""
        try:
            return await self._commands.prompt_async(handle_sigint=False)
        except _Interrupted:
            return ""
        except EOFError:
            return None

    async def ask(self, question: str) -> bool:
        answers: PromptSession[str] = PromptSession(interrupt_exception=_Interrupted)
        try:
            answer = await answers.prompt_async(f"{question} [y/N] ", handle_sigint=False)
        except (_Interrupted, EOFError):
            return False
        return answer.strip().lower() in ("y", "yes")


class _History(FileHistory):
    """Kept beside the drafts, without secrets. A workspace that cannot hold it only forgets."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._path = workspace.root / ".minigraph" / "console-history"
        super().__init__(self._path)

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return super().load_history_strings()
        return ()

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            ignore_in_git(self._path.parent)
            super().store_string(self._workspace.masker.text(string))


def _enter_key() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def send_or_continue(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if is_finished(buffer.text) and (buffer.document.on_last_line or not buffer.text.endswith("\n")):
            buffer.text = buffer.text.rstrip()
            buffer.validate_and_handle()
        else:
            buffer.newline(copy_margin=False)

    return keys
