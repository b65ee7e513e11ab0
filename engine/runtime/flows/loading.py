"""From the text of a file to a `Flow`."""

from collections.abc import Collection, Iterator

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean
from engine.base.values import kind_of
from engine.base.yaml_files import load_yaml
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.numbers import parse_duration
from engine.language.settings import Lookup
from engine.runtime.flows import effects
from engine.runtime.flows.definition import Flow
from engine.runtime.flows.sections import FlowFile, Section
from engine.runtime.flows.tasks import TaskReader, check_process
from engine.runtime.http import HTTP_TASK

_MOST_SUGGESTED = 200  # finding near names is quadratic in the number of tasks


def load_flow(text: str, file_name: str, lookup: Lookup, limits: Limits, dialect: Dialect = MERCURY_4_11) -> Flow:
    """Raises Problem, with the file, the line and, in `details["flow_id"]`, the id if it could be read."""
    top = _top_section(text, "flows/" + file_name.removeprefix("flows/"), lookup, limits)
    flow_id = top.string("flow.id", "my-flow")
    try:
        return _read_flow(top, flow_id, text, file_name, dialect, limits)
    except Problem as problem:
        problem.details["flow_id"] = flow_id
        raise


def _top_section(text: str, name: str, lookup: Lookup, limits: Limits) -> Section:
    try:
        document = load_yaml(text, name, limits)
    except Problem as problem:
        raise Problem("bad-flow", problem.message, problem.fix, **problem.details) from None
    return Section(FlowFile(name, document, lookup), document.value if type(document.value) is dict else {})


def _read_flow(top: Section, flow_id: str, text: str, file_name: str, dialect: Dialect, limits: Limits) -> Flow:
    description = top.string("flow.description", "what the flow does")
    ttl_ms = (parse_duration(top.string("flow.ttl", "30s")) or 1) * 1000
    first_task, exception = top.string("first.task", "TASK"), top.optional("flow.exception")
    if state_machine := top.optional("external.state.machine"):
        check_process(top, "external.state.machine", state_machine)
    every_reader = [
        TaskReader(section, flow_id, ttl_ms, bool(state_machine), dialect, limits) for section in _task_sections(top)
    ]
    readers = list({reader.task.name: reader for reader in every_reader}.values())
    tasks = {reader.task.name: reader.task for reader in readers}
    if not any(task.execution == "end" for task in tasks.values()):
        raise top.problem("tasks", "no task has execution: end", "Give the last task execution: end.")
    entries = [(first_task, top.line("first.task")), *([(exception, top.line("flow.exception"))] if exception else [])]
    problems = list(_unknown_names(top, entries, tasks))
    for reader in readers:
        problems += [*reader.problems, *_unknown_names(reader.section, reader.references, tasks)]
    outputs = [rule for reader in readers for rule in reader.rules["output"]]
    rules = [rule for reader in readers for rule in reader.rules["input"]] + outputs
    return Flow(
        id=flow_id,
        description=description,
        file_name=file_name,
        text=text,
        dialect=dialect,
        ttl_ms=ttl_ms,
        first_task=first_task,
        exception=exception,
        state_machine=state_machine,
        tasks=tasks,
        written_rules=tuple(rule for reader in readers for rule in reader.written_rules),
        problems=tuple(sorted(problems, key=lambda problem: problem.details["line_number"])),
        processes=frozenset(filter(None, [state_machine, *(task.process for task in tasks.values())])),
        http_calls=tuple(effects.http_call(each.rules["input"]) for each in readers if each.task.process == HTTP_TASK),
        reads_files=frozenset(effects.files_read(rules)),
        writes_files=frozenset(effects.files_written(outputs)),
        setting_keys=frozenset(top.file.setting_keys).union(effects.settings_read(rules)),
    )


def _task_sections(top: Section) -> Iterator[Section]:
    entries = top.raw("tasks")
    if type(entries) is not list or not entries:
        raise top.problem("tasks", "tasks must be a list of at least one task", "Start each task with a dash.")
    for index, entry in enumerate(entries):
        if type(entry) is not dict:
            fix = "Give it the keys process, description and execution."
            raise top.problem(top.line("tasks", index), f"a task must be a map, not {kind_of(entry)}", fix)
        yield Section(top.file, entry, (*top.place("tasks"), index))


def unknown_task_fix(name: str, known: Collection[str]) -> str:
    return did_you_mean(name, known if len(known) <= _MOST_SUGGESTED else (), "Add the task, or name one that exists.")


def _unknown_names(section: Section, references: list[tuple[str, int]], known: Collection[str]) -> Iterator[Problem]:
    unknown = [(name, line) for name, line in references if name not in known]
    for count, (name, line) in enumerate(unknown):
        fix = unknown_task_fix(name, known if count < 3 else ())
        yield section.problem(line, f"there is no task named '{clip(name)}'", fix)
