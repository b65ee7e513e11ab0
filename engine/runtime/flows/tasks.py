"""Reading one entry of `tasks`."""

import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean
from engine.language.dialects import Dialect
from engine.language.numbers import parse_duration, parse_whole
from engine.language.paths import Path
from engine.language.sources import invalid_query
from engine.runtime.flows.actions import Action, compile_input, compile_output
from engine.runtime.flows.definition import EXECUTIONS, FLOW_PREFIX, RESILIENCE_TASK, Task, WrittenRule, task_label
from engine.runtime.flows.loops import Loop, model_key, parse_condition, parse_statement
from engine.runtime.flows.rules import (
    EXTERNAL,
    Rule,
    check_input,
    check_output,
    parse_rules,
    plugin_problem,
    unfinished_side,
)
from engine.runtime.flows.sections import Item, Section
from engine.runtime.flows.state import stored_at

Parsed = TypeVar("Parsed")

_RETRY = re.compile(r"@retry(?:\s*\|(.*))?|(.*)\|\s*@retry", re.S)
_SERVER_ROUTES = frozenset(
    {"http.flow.adapter", "event.script.manager", "task.executor", "async.http.response", "flow://graph-executor"}
)


def check_process(section: Section, key: str, process: str) -> None:
    if process in _SERVER_ROUTES:
        message = f"{process} is part of Mercury's own server, and does not exist here"
        raise section.problem(key, message, "Call a function or another flow; graphs are called with graph.extension.")
    if "://" in process and not process.startswith(FLOW_PREFIX):
        fix = "Name a function or flow://ID. For HTTP, use async.http.request."
        raise section.problem(key, f"{key} cannot be '{clip(process)}'", fix)


class TaskReader:
    """Builds `task`, or raises the Problem that refuses the flow. It keeps what the flow as a whole has to check."""

    def __init__(
        self,
        section: Section,
        flow_id: str,
        flow_ttl_ms: int,
        has_state_machine: bool,
        dialect: Dialect,
        limits: Limits,
    ) -> None:
        self.section = section
        self.problems: list[Problem] = []
        self.references: list[tuple[str, int]] = []  # each task that this one names, and the line
        self.rules: dict[str, list[Rule]] = {"input": [], "output": []}
        self.written_rules: list[WrittenRule] = []
        self._flow_ttl_ms = flow_ttl_ms
        self._has_state_machine = has_state_machine
        self._dialect, self._limits = dialect, limits
        self._disabled: Problem | None = None
        self.task = self._read(flow_id)

    def _read(self, flow_id: str) -> Task:
        section = self.section
        name, process = self._identity()
        label = task_label(flow_id, name)
        section.required("description", "what the task does")
        execution = self._execution()
        retries, following = self._next(execution)
        looping = execution == "pipeline"
        input_action = partial(compile_input, dialect=self._dialect, optional=process == RESILIENCE_TASK)
        return Task(
            name=name,
            site=Site(label),
            process=process,
            execution=execution,
            inputs=self._actions("input", label, check_input, input_action),
            outputs=self._actions(
                "output", label, partial(check_output, decides=execution == "decision"), compile_output
            ),
            next=following,
            retries=retries,
            join=self._refer(section.required("join", "TASK"), section.line("join")) if execution == "fork" else "",
            source=self._source(following) if execution == "fork" else None,
            pipeline=tuple(self._refer(item.text, item.line) for item in self._names("pipeline")) if looping else (),
            loop=self._loop() if looping else None,
            exception=(handler := section.optional("exception")) and self._refer(handler, section.line("exception")),
            delay=self._delay(),
            ttl_ms=self._ttl_ms(process),
            disabled=self._disabled,
        )

    def _identity(self) -> tuple[str, str]:
        section = self.section
        name = section.task = section.optional("name") or section.required("process", "FUNCTION")
        process = section.optional("process") or name
        check_process(section, "process", process)
        if "://" in name and not (name.startswith(FLOW_PREFIX) and process.startswith(FLOW_PREFIX)):
            raise section.problem("name", "only a sub-flow task can have :// in its name, as flow://", "Rename it.")
        return name, process

    def _execution(self) -> str:
        execution = self.section.required("execution", "sequential")
        if execution not in EXECUTIONS:
            fix = did_you_mean(execution, EXECUTIONS, f"Use one of {', '.join(EXECUTIONS)}.")
            raise self.section.problem("execution", f"'{clip(execution)}' is not an execution type", fix)
        return execution

    def _next(self, execution: str) -> tuple[bool, tuple[str, ...]]:
        if execution in ("end", "sink"):
            return False, ()
        items = self._names("next")
        if execution in ("sequential", "pipeline") and len(items) > 1:
            fix = "Keep one, or branch with execution: parallel, fork or decision."
            raise self.section.problem("next", f"a {execution} task has one next, not {len(items)}", fix)
        if execution == "decision" and len(items) < 2:
            self._disable("next", "a decision needs at least two next tasks", "Add one, or make it sequential.")
        retry = _RETRY.fullmatch(items[0].text) if execution == "decision" else None
        if retry:
            items[0] = items[0]._replace(text=(retry[1] or retry[2] or "").strip())
        return bool(retry), tuple(item.text and self._refer(item.text, item.line) for item in items)

    def _names(self, key: str) -> list[Item]:
        items = self.section.items(key)
        if not items:
            raise self.section.problem(key, f"{key} must list at least one task", f"Add {key}: [TASK]")
        return items

    def _refer(self, name: str, line: int) -> str:
        self.references.append((name, line))
        return name

    def _source(self, following: tuple[str, ...]) -> Path | None:
        text = self.section.optional("source")
        if text is None:
            return None
        path = model_key(text)
        if path is None:
            fix = "Map the list to a model key, and name that key."
            raise self.section.problem("source", f"source must be model.KEY, not '{clip(text)}'", fix)
        if len(following) > 1:
            fix = "Keep one, and make it a sub-flow if it has more to do."
            raise self.section.problem("next", f"a fork with a source has one next, not {len(following)}", fix)
        return path

    def _loop(self) -> Loop:
        section, key = self.section, "loop.condition"
        statement = section.optional("loop.statement")
        if type(section.raw(key)) is list:
            conditions = [(item.text, item.line) for item in section.items(key)]
        else:
            conditions = [(text, section.line(key))] if (text := section.optional(key)) else []
        return Loop(
            self._parsed(parse_statement, statement, section.line("loop.statement")) if statement else None,
            tuple(self._parsed(parse_condition, *condition) for condition in conditions),
        )

    def _parsed(self, parse: Callable[[str], Parsed], text: str, line: int) -> Parsed:
        try:
            return parse(text)
        except Problem as problem:
            raise self.section.problem(line, problem.message, problem.fix) from None

    def _delay(self) -> int | Path | None:
        text = self.section.optional("delay")
        if text is None:
            return None
        if path := model_key(text):
            return stored_at(path)
        ms = None if "." in text else parse_whole(text.removesuffix("ms"))
        if ms is None:
            fix = "Give whole milliseconds, or model.KEY."
            raise self.section.problem("delay", f"the delay '{clip(text)}' cannot be read", fix)
        return self._below_flow_ttl("delay", max(1, ms))

    def _ttl_ms(self, process: str) -> int | None:
        text = self.section.optional("ttl")
        if text is None:
            return None
        if not process.startswith(FLOW_PREFIX):
            raise self.section.problem("ttl", "only a task that calls a sub-flow can have a ttl", "Remove it.")
        seconds = parse_duration(text)
        if seconds is None:
            fix = "Give a whole number with s, m, h or d."
            raise self.section.problem("ttl", f"the ttl '{clip(text)}' is not a duration of 1s or more", fix)
        return self._below_flow_ttl("ttl", seconds * 1000)

    def _below_flow_ttl(self, key: str, ms: int) -> int:
        if ms >= self._flow_ttl_ms:
            message = f"the {key} of {ms} ms is not below flow.ttl ({self._flow_ttl_ms} ms)"
            raise self.section.problem(key, message, "Shorten it, or raise flow.ttl.")
        return ms

    def _actions(
        self, key: str, label: str, check: Callable[[Rule], None], build: Callable[[Rule, Site], Action]
    ) -> tuple[Action, ...]:
        actions = []
        for item in self.section.items(key):
            self._require_loadable(item)
            self.written_rules.append(WrittenRule(self.section.task or "", key, *item))
            try:
                for rule in parse_rules(item.text, self._dialect):
                    check(rule)
                    if self._dialect.queries_checked_first and (problem := invalid_query(rule.source, self._limits)):
                        raise problem
                    if problem := plugin_problem(rule):
                        self.problems.append(
                            self.section.problem(item.line, problem.message, problem.fix, item.written)
                        )
                    self.rules[key].append(rule)
                    actions.append(build(rule, Site(label, item.written)))
            except Problem as problem:
                self._disable(item.line, problem.message, problem.fix, item.written)
        return tuple(actions)

    def _require_loadable(self, rule: Item) -> None:
        if side := unfinished_side(rule.text):
            raise self.section.problem(rule.line, f"'{clip(side)}' is unfinished", "Add the key.", rule.written)
        _, arrow, target = rule.text.rpartition("->")
        if arrow and target.strip().startswith(EXTERNAL) and not self._has_state_machine:
            fix = "Add external.state.machine: FUNCTION or flow://ID at the top of the file."
            raise self.section.problem(rule.line, "an ext: target needs external.state.machine", fix, rule.written)

    def _disable(self, at: str | int, reason: str, fix: str, rule: str | None = None) -> None:
        problem = self.section.problem(at, f"{reason.rstrip('.')}, so the task is disabled", fix, rule)
        self.problems.append(problem)
        self._disabled = self._disabled or problem
