"""A script: many edit commands in one text, as a model or an editor writes it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.suggest import nearest
from engine.base.text_files import clean_text
from engine.base.values import scrub, weigh
from engine.language import commands
from engine.language.commands import EditCommand, NodeHead, command_word, parse_first_line
from engine.language.node_block import QUOTES, NodeBlock
from engine.language.script_mistakes import Mistakes

_SKIPPED = ("#", "```", "~~~")  # comments and code fences
_EDIT_WORDS = ("create", "update", "delete", "connect", "disconnect", "remove")
_ONE_WORD_COMMANDS = frozenset({"run", "seen", "help", "session"})
_TOOLS: dict[type, str] = {
    commands.Instantiate: "the instantiate_graph tool, or pass bodies to build",
    commands.UploadMock: "the instantiate_graph tool, or pass bodies to build",
    commands.Run: "the run tool, or pass bodies to build",
    commands.Execute: "the execute_node tool",
    commands.Inspect: "the inspect tool",
    commands.EditNode: "the describe_graph tool",
    commands.DescribeNode: "the describe_graph tool",
    commands.DescribeGraph: "the describe_graph tool",
    commands.Export: "the export_graph tool",
    commands.ImportGraph: "the import_graph tool",
    commands.ImportNode: "the import_graph tool",
    commands.Help: "the help tool",
    commands.ListThings: "the describe_graph or list_graphs tool",
}


def parse_script(text: str, limits: Limits) -> list[tuple[int, EditCommand]]:
    """Each command, with the number of its first line."""
    read, mistakes = read_script(text, limits)
    mistakes.refuse()
    return read


def read_script(text: str, limits: Limits) -> tuple[list[tuple[int, EditCommand]], Mistakes]:
    """The commands that can be read, and the mistakes. With any mistake the commands serve only to find more."""
    if len(text) > limits.script_bytes or len(scrub(text).encode()) > limits.script_bytes:
        raise limits.exceeded("script_bytes", "The script is too long")
    reader = _ScriptReader(clean_text(scrub(text)), limits)
    return reader.read(), reader.mistakes


class _ScriptReader:
    def __init__(self, text: str, limits: Limits) -> None:
        self.limits = limits
        self.text = text
        self.lines = enumerate(text.split("\n"), 1)
        self.number = 0
        self.commands: list[tuple[int, EditCommand]] = []
        self.head: NodeHead | None = None
        self.block: NodeBlock | None = None
        self.indent = ""
        self.weight = 0
        self.mistakes = Mistakes()
        self.is_adrift = False  # the lines since a mistake cannot be judged until the next command
        self.counts: Counter[type] = Counter()

    def read(self) -> list[tuple[int, EditCommand]]:
        for self.number, written in self.lines:  # noqa: B020
            line = written.strip()
            if not line or line.startswith(_SKIPPED):
                continue
            if self.is_adrift and not _is_whole_edit(line):
                continue
            if self.block and not starts_command(line) and not _is_misspelt_edit(line):
                self._continue(self.block, line)
                continue
            self._end_block()
            self.indent, self.is_adrift = written[: len(written) - len(written.lstrip())], False
            try:
                self._start(line)
            except Problem as problem:
                self.is_adrift = True
                self.mistakes.add(problem, self.number, "" if line.lower().startswith("connect") else line)
        self._end_block()
        return self.commands

    def _continue(self, block: NodeBlock, line: str) -> None:
        try:
            block.add(self.number, line, self._quoted_lines())
        except Problem as problem:
            # Where quotes went wrong, it is unknown which lines belong to a value, and which nodes they swallowed.
            self.is_adrift = problem.code == "unquoted-multiline" or QUOTES in line
            self.mistakes.add(problem, block.line_number, self.text if QUOTES in (problem.line or line) else "")

    def _quoted_lines(self) -> Iterator[str]:
        """The lines that follow, less the indentation of the command itself."""
        for _, written in self.lines:
            yield written.removeprefix(self.indent)

    def _start(self, line: str) -> None:
        if "=" in line.split()[0] or line.lower().startswith("with "):
            fix = "Put it under the 'create node NAME' or 'update node NAME' line that it belongs to."
            raise Problem("bad-command", f"'{clip(line)}' belongs to no node", fix)
        try:
            command = parse_first_line(line)
        except Problem as problem:
            problem.fix = _stray_line_fix(line) or problem.fix
            raise
        if isinstance(command, NodeHead):
            self.head = command
            self.block = NodeBlock(command.name, command.type_name, self.limits, self.number)
        elif isinstance(command, EditCommand):
            self._add(self.number, command)
        else:
            raise Problem(
                "bad-command",
                f"'{clip(line)}' is not an edit, and a script holds only create, update, delete and connect",
                f"Take it out of the script and use {_TOOLS.get(type(command), 'the command tool')}.",
            )

    def _add(self, number: int, command: EditCommand) -> None:
        """A script that could never be applied is refused before the rest of it is read."""
        counts = self.counts
        counts[type(command)] += 1
        if counts[commands.CreateNode] - counts[commands.DeleteNode] > self.limits.nodes:
            raise self.limits.exceeded("nodes", "The script creates too many nodes")
        if counts[commands.Connect] > self.limits.connections:
            raise self.limits.exceeded("connections", "The script makes too many connections")
        self.commands.append((number, command))

    def _end_block(self) -> None:
        if self.head and self.block:
            try:
                self._add_node(self.head, self.block)
            except Problem as problem:
                for number, each in self.block.refused_mappings() or [(self.block.line_number, problem)]:
                    self.mistakes.add(each, number, self.block.name)
        self.head = self.block = None

    def _add_node(self, head: NodeHead, block: NodeBlock) -> None:
        command = head.command(block)
        # An index pads its list, so a short script can describe a huge graph.
        self.weight += weigh(command.properties, self.limits)
        if self.weight > self.limits.state_bytes:
            raise self.limits.exceeded("state_bytes", "The script's properties are too large")
        self._add(block.first_line, command)


def starts_command(line: str) -> bool:
    """Whether a line under a node is a command, well formed or not, rather than a property such as `help = text`."""
    first, *rest = line.split(None, 1)
    if not rest:
        return first.lower() in _ONE_WORD_COMMANDS
    return (command_word(first) is not None or first.lower() == "disconnect") and not rest[0].startswith("=")


def _is_whole_edit(line: str) -> bool:
    words = line.lower().split()
    return "=" not in line and words[0] in _EDIT_WORDS and not {"node", "connection", "to"}.isdisjoint(words[1:3])


def _is_misspelt_edit(line: str) -> bool:
    """Such as `craete node a`. Several words with no = are never a property."""
    if "=" in line or line[:4].lower() == "with":
        return False
    first, *rest = line.split(None, 1)
    return bool(rest and first.isalpha() and nearest(first, _EDIT_WORDS, cutoff=0.75))


def _stray_line_fix(line: str) -> str | None:
    """The console's own advice would offer commands that a script cannot hold."""
    first = line.split()[0]
    if "\\n" in line:
        return "The script holds \\n as two characters. Send real line breaks."
    if first.startswith("{"):
        return "This looks like a graph in JSON: give it to build as graph, not as script."
    if line.isprintable() and command_word(first) is None and not nearest(first, _EDIT_WORDS, cutoff=0.75):
        return "A script holds only create, update, delete and connect. Remove the line, or make it a # comment."
    return None
