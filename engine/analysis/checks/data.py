"""Data flow: which live nodes write and read each path."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from engine.analysis.checks.entries import Entry
from engine.analysis.checks.facts import Facts
from engine.analysis.checks.keys import Keys, PathIndex, keys_of
from engine.language.mappings import ENGINE_KEYS
from engine.language.model import SUSPEND

if TYPE_CHECKING:
    from engine.analysis.checks.review import Review

SET_BY_SKILLS = frozenset({"status", "error", "stack", "header", "target", "decision", "delay"})


def written_by(entry: Entry, runner: Facts) -> Keys:
    """The path that the line writes when this node runs it; empty if there is none."""
    keys = entry.writes
    return (runner.alias, *keys) if keys and keys[0] == "result" else keys


def _writers_for_focus(review: Review) -> list[str]:
    """The live nodes that may write what the nodes in focus read."""
    heads = {read.keys[:2] for facts in review.focus for entry in review.program(facts) for read in entry.reads}
    keys = {key for key, facts in review.facts.items() if not heads.isdisjoint(facts.written_heads)}
    keys |= {user.key for key in keys for user in review.users.get(key, ())}
    keys |= {"suspend", *(head[0].lower() for head in heads if head)}
    return [key for key in keys if key in review.flow.rank]


class Data:
    """Sets of nodes are numbered as in the review's Flow."""

    def __init__(self, review: Review) -> None:
        self._review = review

    @cached_property
    def writes(self) -> PathIndex:
        writes, review = PathIndex(), self._review
        for key in _writers_for_focus(review) if review.drafting else review.flow.order:
            facts, bit = review.facts[key], review.flow.bit[key]
            for entry in review.program(facts):
                if entry.writes:
                    writes.add(written_by(entry, facts), bit)
            if facts.role == SUSPEND:
                writes.add(("output", "body"), bit)
        return writes

    def writers(self, keys: Keys) -> int:
        writers = self.writes.meeting(keys)
        owner = self._review.by_alias.get(keys[0]) if len(keys) > 1 and keys[1] in SET_BY_SKILLS else None
        if owner and owner.node.skill:
            writers |= self._review.flow.bit.get(owner.key, 0)
        return writers

    def is_given(self, keys: Keys) -> bool:
        """Whether the path needs no write: it may hold a value from the start."""
        if len(keys) < 2 or keys[0] == "model":
            return len(keys) < 2 or keys[1] in ENGINE_KEYS
        if keys[0] in ("input", "output", "error"):
            return keys[0] != "output"
        owner = self._review.by_alias.get(keys[0])
        if owner is None:
            return True
        return (keys[1] != "result" or owner.may_hold("result")) and bool(owner.properties.meeting(keys))

    @cached_property
    def reads(self) -> PathIndex:
        reads, review = PathIndex(), self._review
        for key, bit in review.flow.bit.items():
            for entry in review.program(review.facts[key]):
                for read in entry.reads:
                    if read.keys:
                        reads.add(read.keys, bit)
        return reads

    @cached_property
    def written_under(self) -> dict[Keys, list[str]]:
        """The rest of each written path, by its first key and by its first two."""
        paths: dict[Keys, list[str]] = {}
        for keys in self.writes.exact:
            for depth in range(1, min(len(keys), 3)):
                paths.setdefault(keys[:depth], []).append(".".join(keys[depth:]))
        return paths

    @cached_property
    def by_last_key(self) -> dict[str, Keys]:
        owners = self._review.by_alias
        return {keys[-1]: keys for keys in self.writes.exact if keys[1:] and (keys[0] == "model" or keys[0] in owners)}

    @cached_property
    def intended(self) -> PathIndex:
        """What would be written but for a mistake that has its own finding: a list's name, or a bare target."""
        index, review = PathIndex(), self._review
        for facts in review.facts.values():
            for report in facts.reports or ():
                if report.code == "ignored-property" and facts.node.skill and report.code not in facts.ignored:
                    for text in facts.node.lines(report.line.partition("[")[0]):
                        index.add(keys_of(text.rpartition("->")[2].strip()))
            for entry in facts.mappings:
                if len(entry.writes) == 1:
                    index.add(("model", *entry.writes))
                    for user in review.users.get(facts.key, ()):
                        index.add((user.alias, "result", *entry.writes))
        return index

    def idle_writer(self, keys: Keys) -> Facts | None:
        """A node that would write the path, if only it were live."""
        idle, index = self._idle
        writers = index.meeting(keys)
        return idle[writers.bit_length() - 1] if writers else None

    @cached_property
    def _idle(self) -> tuple[list[Facts], PathIndex]:
        review, index = self._review, PathIndex()
        idle = [facts for key, facts in review.facts.items() if facts.node.skill and key not in review.flow.rank]
        for number, facts in enumerate(idle):
            index.add((facts.alias, "status"), 1 << number)
            for entry in review.program(facts):
                if entry.writes:
                    index.add(written_by(entry, facts), 1 << number)
        return idle, index
