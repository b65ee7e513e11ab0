"""graph-tests/ID.yaml"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import catalog
from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.masking import Masker
from engine.base.previews import preview
from engine.base.text_files import decode_text
from engine.base.text_forms import quoted
from engine.base.values import equal
from engine.base.yaml_files import YamlDocument, load_yaml
from engine.runs.testing.cases import Case, parse_cases, require_keys
from engine.workspace.adapters.atomic import write_atomically
from engine.workspace.folders import Folder
from engine.workspace.graphs import Graphs, file_name_of, is_graph_id
from engine.workspace.workspace import Workspace

FOLDER = "graph-tests"
VERSION = 2  # a file is written with the oldest version that holds its cases, so earlier releases can read it
_SUFFIX, _MISSPELT_SUFFIX = ".yaml", ".yml"


class CaseFile(NamedTuple):
    cases: list[Case]
    text: str
    document: YamlDocument
    line_end: str


class _Folders(NamedTuple):
    own: Folder[CaseFile]
    shipped: Folder[CaseFile]


_FOLDERS: WeakKeyDictionary[Graphs, _Folders] = WeakKeyDictionary()  # so they start afresh with the configuration


def saved_cases(workspace: Workspace, graph_id: str) -> list[Case]:
    """Those of the deployed graph, be it a shipped example. Raises the Problem of a file that does not read."""
    if cases := own_cases(workspace, graph_id):
        return cases
    return [] if workspace.graphs.deployments.has(f"{graph_id}.json") else shipped_cases(workspace, graph_id)


def successful_bodies(workspace: Workspace, graph_id: str) -> list[Any]:
    """The request bodies that the saved tests do not expect to be refused."""
    steps = (step for case in saved_cases(workspace, graph_id) for step in case.calls)
    return [step.body for step in steps if step.expect.get("status") in (None, *range(100, 400))]


def own_cases(workspace: Workspace, graph_id: str) -> list[Case]:
    found = _load(_folders(workspace).own, graph_id)
    return found.cases if found else []


def shipped_cases(workspace: Workspace, graph_id: str) -> list[Case]:
    found = _load(_folders(workspace).shipped, graph_id)
    return found.cases if found else []


def tested_ids(workspace: Workspace) -> list[str]:
    """What the workspace's test files are named, be those names graph ids or not."""
    return sorted({Path(name).stem for name in _folders(workspace).own.file_names(_SUFFIX, _MISSPELT_SUFFIX)})


def require_saveable(workspace: Workspace, graph_id: str, cases: Sequence[Case]) -> None:
    """The refusals of `save_cases` that are known before any case runs."""
    _folders(workspace).own.path(file_name_of(graph_id, _SUFFIX))
    if unnamed := [case for case in cases if "name" not in case.written]:
        fix = "Name it: saving replaces the saved case of the same name."
        raise Problem("bad-case", f"Nothing was saved, because {unnamed[0].name} has no name", fix)
    try:
        own_cases(workspace, graph_id)
    except Problem as problem:
        problem.message = f"Nothing was saved, so as not to lose what the file holds. {problem.message}"
        raise


def save_cases(workspace: Workspace, graph_id: str, cases: Sequence[Case]) -> dict[str, Any]:
    """Merge the cases into the graph's file by name, and say what changed."""
    from engine.runs.testing.yaml_text import spliced, whole_file, with_version

    require_saveable(workspace, graph_id, cases)
    folder, file_name = _folders(workspace).own, graph_id + _SUFFIX
    old, shown = _load(folder, graph_id), f"{FOLDER}/{file_name}"
    before = {case.name: case.written for case in (old.cases if old else ())}
    given = {workspace.masker.text(case.name): _masked(case.written, workspace.masker) for case in cases}
    replaced = {
        i: given[name] for i, name in enumerate(before) if not equal(given.get(name, before[name]), before[name])
    }
    added, merged = [case for name, case in given.items() if name not in before], list((before | given).values())
    report = {"file": shown, "cases": len(merged), "added": len(added), "replaced": len(replaced)}
    if not added and not replaced:
        return report
    version = max(case.format_version for case in (*cases, *(old.cases if old else ())))
    text = spliced(old.text, old.document, replaced, added) if old and old.cases else None
    if old and text is not None and version > old.document.value.get("version", 1):
        text = with_version(text, version)
    if text is None or not _reads_as(text, merged, workspace.limits):
        text = _opening_comments(old.text if old else "") + whole_file(version, merged)
        _require_readable(text, merged, shown, workspace.limits)
        if old and old.cases:
            report["note"] = "The file's layout could not be kept, so it was written afresh"
    content = text.replace("\n", old.line_end if old else "\n").encode()
    if len(content) > workspace.limits.file_bytes:
        raise workspace.limits.exceeded("file_bytes", f"Nothing was saved, because {shown} would be too large")
    write_atomically(folder.path(file_name), content)
    return report


def _folders(workspace: Workspace) -> _Folders:
    if workspace.graphs not in _FOLDERS:
        limits = workspace.limits
        roots = workspace.root, catalog.EXAMPLES
        folders = (Folder(root, FOLDER, limits, lambda raw, name: _parse(raw, name, limits)) for root in roots)
        _FOLDERS[workspace.graphs] = _Folders(*folders)
    return _FOLDERS[workspace.graphs]


def _load(folder: Folder[CaseFile], graph_id: str) -> CaseFile | None:
    if not is_graph_id(graph_id):
        return None
    if folder.has(graph_id + _MISSPELT_SUFFIX):  # its tests would silently never run
        fix = f"Keep its cases in {FOLDER}/{graph_id}{_SUFFIX} instead."
        raise Problem("bad-test-file", f"{FOLDER}/{graph_id}{_MISSPELT_SUFFIX} is not read", fix)
    return folder.load(graph_id + _SUFFIX)


def _parse(raw: bytes, name: str, limits: Limits) -> CaseFile:
    text = decode_text(raw, name)
    document = load_yaml(text, name, limits)
    try:
        cases = _cases_in({} if document.value is None else document.value, limits)
    except Problem as problem:
        index = problem.details.get("case")
        line = 1 if index is None else document.line_of("cases", index)
        message = f"{name}, line {line}: {problem.message}"
        raise Problem("bad-test-file", message, problem.fix, file=name, line_number=line) from None
    return CaseFile(cases, text, document, "\r\n" if b"\r\n" in raw else "\n")


def _cases_in(content: Any, limits: Limits) -> list[Case]:
    if type(content) is not dict:
        fix = "Start it with `version: 1`, then list the cases under `cases:`."
        raise Problem("bad-case", f"it holds {quoted(preview(content))}", fix)
    if not any(equal(content.get("version", 1), known) for known in range(1, VERSION + 1)):
        fix = f"This release reads versions up to {VERSION}. Upgrade minigraph-mcp, or correct the version."
        raise Problem("bad-case", f"its version is {quoted(preview(content['version']))}", fix)
    require_keys(content, ("version", "cases"), "the file")
    return parse_cases([] if content.get("cases") is None else content["cases"], limits)


def _reads_as(text: str, cases: list[dict[str, Any]], limits: Limits) -> bool:
    try:
        _require_readable(text, cases, "", limits)
    except Problem:
        return False
    return True


def _require_readable(text: str, cases: list[dict[str, Any]], name: str, limits: Limits) -> None:
    if not equal([case.written for case in _parse(text.encode("utf-8", "replace"), name, limits).cases], cases):
        fix = "Leave out numbers beyond the range of a double, and text that is not valid Unicode."
        raise Problem("cannot-save", f"Nothing was saved, because {name} would not read back the same", fix)


def _opening_comments(text: str) -> str:
    lines = text.split("\n")
    count = next((index for index, line in enumerate(lines) if not line.startswith("#")), len(lines))
    return "".join(f"{line}\n" for line in lines[:count])


def _masked(part: dict[str, Any], masker: Masker) -> dict[str, Any]:
    """A case or a part of one, with secrets out of its data. Its structure stays, however short a secret is."""
    masked = dict(part)
    for key, value in part.items():
        if key in ("name", "body", "headers", "query", "model", "when", "url", "path", "parameters"):
            masked[key] = masker.mask(value)
        elif key == "expect" and value:
            masked[key] = _masked(value, masker)
        elif key in ("steps", "mocks", "wakeups", "calls") and value:
            masked[key] = [_masked(each, masker) for each in value]
    return masked
