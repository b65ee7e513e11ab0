"""An instance: a snapshot of the draft, and the state that its runs share."""

import asyncio
from collections.abc import Sequence

from engine.authoring.session.requests import Load
from engine.base.errors import Problem, Site, clip
from engine.base.losses import Losses
from engine.base.text_forms import text_form
from engine.base.values import Value, admit, weigh
from engine.language.graph.resolve import resolve_graph
from engine.language.mappings import split_mapping
from engine.language.model import Graph
from engine.language.paths import find, path_of, require_path
from engine.language.sources import is_constant, parse_key
from engine.language.state import State, Tree
from engine.runtime.compile.sources import compile_source
from engine.runtime.deployed import model_from_headers
from engine.runtime.program import Marks, Program, require_ends
from engine.runtime.run import Run
from engine.runtime.world import LiveWorld
from engine.workspace.workspace import Workspace

_SEED_TARGETS = ("input.body", "input.header", "model.")
_MODEL, _CID = path_of("model"), path_of("model", "cid")


class Instance:
    def __init__(self, draft: Graph, workspace: Workspace, settings: dict[str, str]) -> None:
        self.draft = draft  # as written
        self.settings = dict(settings)  # as they were when its `${…}` were filled
        host = Run(LiveWorld(workspace.ports, workspace.limits), workspace.limits, settings=settings)
        graph = resolve_graph(draft, host.setting, workspace.limits, workspace.config.dialect)
        require_ends(graph)
        self.program = Program(graph.root_text("name") or "untitled", graph, workspace.limits, workspace.config.dialect)
        first = {**self.program.initial_state, "input": {"body": {}}, "model": {}, "output": {}}
        self.state = State(first, workspace.limits, host)
        self.marks = Marks()
        self.losses = Losses()  # of its request body
        self.turn = asyncio.Lock()  # runs of one instance share its state, so they take turns
        self.leftovers: asyncio.Task[None] | None = None
        self.has_own_cid = False
        self._earlier_bytes = 0  # written to the states before this one

    @property
    def held_bytes(self) -> int:
        return self._earlier_bytes + self.state.written_bytes

    def continue_in(self, state: State) -> None:
        """Go on in the state that a run left.

        Each run counts its writes from zero, so the size of the whole state is checked here.
        """
        held = self.held_bytes
        self._earlier_bytes = weigh(state.root, state.limits) if held > state.limits.state_bytes else held
        self.state = state

    def seed(self, lines: Sequence[str]) -> None:
        for line in lines:
            try:
                self._seed(line)
            except Problem as problem:
                problem.line = line
                raise

    def load(self, load: Load) -> None:
        """Headers are treated as a deployed call treats them, so that a dry run predicts one."""
        state, limits = self.state, self.state.limits
        if load.body is not None:
            state.put(path_of("input", "body"), admit(load.body, limits, losses=self.losses))
        if headers := admit(load.headers or {}, limits):
            self.set_headers({name: text_form(value) for name, value in headers.items()})
        self.set_model(admit(load.model or {}, limits))

    def set_headers(self, given: dict[str, str]) -> None:
        headers = {name.lower(): text for name, text in given.items()}
        dialect = self.program.plan.dialect
        self.state.put(path_of("input", "header"), headers)
        if (cid := headers.get("x-correlation-id", "")).strip():
            self.state.put(_CID, cid)
            self.has_own_cid = True
        for key, value in model_from_headers(headers, dialect).items():
            self.state.put(path_of("model", key), value)

    def set_model(self, values: dict[str, Value]) -> None:
        """Each key is a path under `model`. If one cannot be written, none is."""
        model = Tree({"model": self.state.read(_MODEL)}, self.state.limits)
        for key, value in values.items():
            model.put(require_path(f"model.{key}"), value)
        self.state.put(_MODEL, model.read(_MODEL))

    def ensure_cid(self) -> str | None:
        """Returns the correlation id if it had to be made up."""
        cid: Value = find(self.state.root, _CID.text)
        self.has_own_cid = type(cid) is str and bool(cid.strip())
        if self.has_own_cid:
            return None
        cid = self.state.host.uuid().replace("-", "")
        self.state.put(_CID, cid)
        return str(cid)

    def cancel_leftovers(self) -> None:
        if self.leftovers is not None:
            self.leftovers.cancel()

    def _seed(self, line: str) -> None:
        source_text, target = split_mapping(line)
        source = parse_key(source_text)
        if not is_constant(source):
            fix = "Write a constant such as text(Ann) or int(5). For JSON, give run or instantiate_graph a body."
            raise Problem("bad-mapping", f"A seed must be a constant, not '{clip(source_text)}'", fix)
        if not target.startswith(_SEED_TARGETS):
            fix = "Seed input.body, input.header.NAME or model.KEY."
            raise Problem("bad-target", f"'{clip(target)}' cannot be seeded", fix)
        value = compile_source(source, Site("", line))(self.state)
        if value is None:
            raise Problem("bad-mapping", f"{clip(source_text)} has no value", "Name a key or file that exists.")
        self.state.put(require_path(target), value)
