"""The flows of a workspace, and the shipped ones."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import catalog
from engine.errors import Problem, clip
from engine.language.settings import Lookup
from engine.limits import Limits
from engine.suggest import did_you_mean
from engine.text_files import decode_text
from engine.workspace.folders import Folder

if TYPE_CHECKING:
    from engine.flows import Flow

_SUFFIXES = (".yml", ".yaml")


class Flows:
    def __init__(self, root: Path, limits: Limits, setting: Lookup) -> None:
        def parse(raw: bytes, name: str) -> Flow:
            from engine.flows import load_flow  # brings in YAML

            return load_flow(decode_text(raw, name), Path(name).name, setting, limits)

        self._folders = [Folder(base, "flows", limits, parse) for base in (root, catalog.EXAMPLES)]

    def loaded(self) -> dict[str, Flow]:
        """By id, sorted. Of two files with one id, the first by name wins."""
        flows: dict[str, Flow] = {}
        for _, flow in self._files():
            if not isinstance(flow, Problem):
                flows.setdefault(flow.id, flow)
        return dict(sorted(flows.items()))

    def has_own(self) -> bool:
        return bool(self._folders[0].file_names(*_SUFFIXES))

    def problems(self) -> list[Problem]:
        """Why files did not load, and what is disabled in those that did."""
        return [each for _, flow in self._files() for each in ((flow,) if isinstance(flow, Problem) else flow.problems)]

    def flow(self, flow_id: str) -> Flow:
        failure = None
        for file_name, flow in self._files():
            if isinstance(flow, Problem):
                if failure is None and flow_id == (flow.details.get("flow_id") or Path(file_name).stem):
                    failure = flow
            elif flow.id == flow_id:
                return flow
        if failure is not None:
            raise Problem("bad-flow", f"The flow {flow_id} did not load: {failure.message}", failure.fix, status=404)
        fix = did_you_mean(flow_id, self.loaded(), "Put its YAML file in the workspace's flows folder.")
        raise Problem("unknown-callee", f"There is no flow named '{clip(flow_id)}'", fix, status=404)

    def _files(self) -> Iterator[tuple[str, Flow | Problem]]:
        for folder in self._folders:
            for file_name in folder.file_names(*_SUFFIXES):
                try:
                    if flow := folder.load(file_name):
                        yield file_name, flow
                except Problem as problem:
                    yield file_name, problem
