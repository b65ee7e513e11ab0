"""The flows of a workspace, and the shipped ones."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import catalog
from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean
from engine.base.text_files import decode_text
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.settings import Lookup
from engine.workspace.folders import PASSING, Folder

if TYPE_CHECKING:
    from engine.runtime.flows import Flow

_SUFFIXES = (".yml", ".yaml")
_ID_LINE = re.compile(r"""(?:^[ \t]*|[{,][ \t]*)(?:flow\.)?id[ \t]*:[ \t]*['"]?([\w.-]+)""", re.M)


class Flows:
    def __init__(
        self, root: Path, limits: Limits, setting: Lookup, dialect: Dialect = MERCURY_4_11, with_examples: bool = True
    ) -> None:
        def parse(raw: bytes, name: str) -> Flow:
            from engine.runtime.flows.loading import load_flow  # brings in YAML

            text = decode_text(raw, name)
            try:
                return load_flow(text, Path(name).name, setting, limits, dialect)
            except Problem as problem:
                if written := _ID_LINE.search(text):  # YAML that does not parse may still show whose it is
                    problem.details.setdefault("flow_id", written[1])
                raise

        bases = (root, catalog.EXAMPLES) if with_examples else (root,)
        self._folders = [Folder(base, "flows", limits, parse) for base in bases]

    def loaded(self) -> dict[str, Flow]:
        """By id, sorted. Of two files with one id, the first by name wins."""
        flows: dict[str, Flow] = {}
        for _, flow in self._files():
            if not isinstance(flow, Problem):
                flows.setdefault(flow.id, flow)
        return dict(sorted(flows.items()))

    def has_own(self) -> bool:
        return bool(self._folders[0].file_names(*_SUFFIXES))

    def own_files(self) -> dict[str, Flow | Problem]:
        """By file name: each flow of the workspace, or why it did not load."""
        return dict(self._files(own_only=True))

    def problems(self) -> list[Problem]:
        """Why files did not load, and what is disabled in those that did."""
        found = [
            each for _, flow in self._files() for each in ((flow,) if isinstance(flow, Problem) else flow.problems)
        ]
        return [*found, *self.hidden()]

    def failure(self, flow_id: str) -> Problem | None:
        """Why the file that was meant to hold this flow did not load, or else one whose id is not known."""
        broken = {name: flow for name, flow in self._files() if isinstance(flow, Problem)}
        for file_name, problem in broken.items():
            if flow_id in (problem.details.get("flow_id"), Path(file_name).stem):
                return _not_loaded(f"The flow {flow_id} did not load", problem)
        for problem in broken.values():
            if "flow_id" not in problem.details:
                return _not_loaded(
                    f"No flow named '{clip(flow_id)}' is loaded. It may be in a file that is not", problem
                )
        return None

    def flow(self, flow_id: str) -> Flow:
        for _, flow in self._files():
            if not isinstance(flow, Problem) and flow.id == flow_id:
                return flow
        if failure := self.failure(flow_id):
            raise failure
        fix = did_you_mean(flow_id, self.loaded(), "Put its YAML file in the workspace's flows folder.")
        raise Problem("unknown-callee", f"There is no flow named '{clip(flow_id)}'", fix, status=404)

    def hidden(self) -> Iterator[Problem]:
        """The workspace's files that lose their id to an earlier one. Hiding a shipped flow is no fault."""
        owners: dict[str, str] = {}
        for file_name, flow in self._files(own_only=True):
            if not isinstance(flow, Problem) and (owner := owners.setdefault(flow.id, file_name)) != file_name:
                message = f"flows/{file_name} is not used: flows/{owner} also has the id {clip(flow.id)}"
                yield Problem("bad-flow", message, "Give it a flow.id of its own, or remove one of the two.")

    def _files(self, *, own_only: bool = False) -> Iterator[tuple[str, Flow | Problem]]:
        for folder in self._folders[: 1 if own_only else None]:
            for file_name in folder.file_names(*_SUFFIXES):
                try:
                    if flow := folder.load(file_name):
                        yield file_name, flow
                except Problem as problem:
                    yield file_name, problem


def _not_loaded(what: str, cause: Problem) -> Problem:
    return Problem(
        "bad-flow", f"{what}: {cause.message}", cause.fix, status=PASSING if cause.status == PASSING else 404
    )
