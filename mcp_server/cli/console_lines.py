"""Where one console command ends and the next begins."""

from collections.abc import Iterable, Iterator

from engine.authoring.surface.graphs import QUOTES, starts_command
from engine.authoring.surface.sessions import command_word

LEAVING = ("exit", "quit")


def split_commands(lines: Iterable[str]) -> Iterator[str]:
    """By the rules of a script: a block runs to the next command, and `#` starts a comment line."""
    block: list[str] = []
    quoted = False
    for written in lines:
        line = written.strip().lstrip("\ufeff")
        if quoted:
            block.append(written.rstrip("\r\n"))
        elif not line or line.startswith("#"):
            continue
        elif block and not starts_command(line) and line.lower() not in LEAVING:
            block.append(line)
        else:
            if block:
                yield "\n".join(block)
            block = [line] if takes_lines(line) else []
            if not block:
                yield line
        quoted = bool(block) and _quoted_after(line, quoted)
    if block:
        yield "\n".join(block)


def is_finished(typed: str) -> bool:
    """Whether Enter sends what has been typed. An empty line ends a block."""
    *earlier, last = typed.split("\n")
    final = list(split_commands([*earlier, last]))[-1:]
    if not final or not takes_lines(final[0].partition("\n")[0]):
        return True
    quoted = False
    for line in final[0].split("\n"):
        quoted = _quoted_after(line, quoted)
    return not quoted and not last.strip()


def takes_lines(first_line: str) -> bool:
    words = first_line.split()
    return len(words) > 1 and command_word(words[0]) in ("create", "update", "instantiate")


def _quoted_after(line: str, quoted: bool) -> bool:
    if quoted:
        return QUOTES not in line
    value = line.partition("=")[2].strip()
    return value.startswith(QUOTES) and QUOTES not in value[len(QUOTES) :]
