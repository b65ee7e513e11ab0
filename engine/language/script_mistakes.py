"""The mistakes of one script, gathered so that its author can mend them all at once."""

import re

from engine.base.errors import Problem

_MOST = 20
_WORD = re.compile(r"[\w-]+")


class Mistakes:
    def __init__(self) -> None:
        self._found: list[tuple[int, Problem]] = []
        self._unmade: set[str] = set()  # words of refused commands, which may be the names of nodes

    def add(self, problem: Problem, number: int, command: str = "") -> None:
        """`command` is its text, if it might have made a node. A limit ends the reading at once."""
        self._found.append((number, problem))
        self._unmade.update(_WORD.findall(command.lower()))
        if "limit" in problem.details or len(self._found) >= _MOST:
            self.refuse()

    def explains(self, name: str) -> bool:
        """Whether a node may be missing only because of a mistake that is already here."""
        return name.lower() in self._unmade

    def copy(self) -> "Mistakes":
        copied = Mistakes()
        copied._found, copied._unmade = list(self._found), set(self._unmade)
        return copied

    def refuse(self) -> None:
        """Raise the first mistake, if there is one, with the others under `more_mistakes`."""
        if not self._found:
            return
        first, *others = (_at_line(problem, number) for number, problem in sorted(self._found, key=lambda x: x[0]))
        if others:
            first.details["more_mistakes"] = [each.to_json() for each in others]
        raise first from None


def _at_line(problem: Problem, number: int) -> Problem:
    placed = problem.again()
    placed.message = f"Line {number}: {problem.message}"
    placed.details["script_line"] = number
    return placed


def each_mistake(problem: Problem) -> list[Problem]:
    """The problem, and the further mistakes that it carries if it is a script's."""
    more = problem.details.get("more_mistakes", ())
    return [problem] + [
        Problem(each["code"], each["error"], each.get("fix", ""), node=each.get("node"), line=each.get("line"))
        for each in more
    ]
