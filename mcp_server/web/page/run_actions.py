"""Console commands, runs, and looking at what a run left."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.authoring.surface.building import Mock, rehearse
from engine.authoring.surface.graphs import QUOTES, Graph, parse_script, starts_command
from engine.authoring.surface.runs import Consent, RunRecord, explain_absence
from engine.authoring.surface.sessions import (
    Build,
    Change,
    CreateNode,
    Instance,
    Load,
    Options,
    Reply,
    RunAfresh,
    Session,
    look_up,
    require_structure,
)
from engine.authoring.surface.values import Problem
from mcp_server.web.page.action_group import ActionGroup, Answer, AskPerson
from mcp_server.web.page.recent_runs import RecentRuns, find_run, is_of_other_version, latest_run
from mcp_server.web.page.run_input import form_of, input_of, parse_headers
from mcp_server.web.page.run_view import finished_view, verdict_of
from mcp_server.web.page.shown import shown


class RunActions(ActionGroup):
    def __init__(self, session: Session, ask: AskPerson) -> None:
        super().__init__(session, ask)
        self._recent = RecentRuns(session)

    async def command(self, text: str) -> Answer:
        """Perform a console command or a script. A failure is not raised, because the console already shows it."""
        reply = await self._console(text)
        said = reply.output[-1]
        for warning in (each for record in reply.runs for each in record.warnings):
            reply.say(f"{warning.node and f'{warning.node}: '}{warning.message}. {warning.fix}", "warning")
        return {"failed": reply.problem is not None, "said": said}

    async def run(self, body: str, headers: str, cid: str, like: str = "", mocks_of: str = "") -> Answer:
        """`like` is the run that the form was filled from, and `mocks_of` the one whose mocks are to be used."""
        earlier = await find_run(self._session, like) if like else None
        load = self._load(body, headers, cid.strip(), earlier)
        mocks = (await find_run(self._session, mocks_of)).launch.mocks if mocks_of else ()

        def instance() -> Instance:
            made = Instance(self._session.graph, self._workspace, self._session.settings)
            made.load(load)
            made.ensure_cid()
            return made

        reply = await self._session.perform(RunAfresh(load), "run", self._rehearsing(instance, mocks))
        if reply.problem is not None and not reply.runs:
            raise reply.problem
        return {}

    async def runs(self) -> Answer:
        return {"runs": await self._recent.rows()}

    async def open_run(self, run: str) -> Answer:
        record = await find_run(self._session, run)
        view = finished_view(record, await is_of_other_version(self._session, record), self._workspace.masker)
        kind = verdict_of(self._session.runner.history.get(run))["kind"]  # once traced, a real call looks like a test
        return {"run": view | {"kind": kind}}

    async def query(self, key: str, run: str = "") -> Answer:
        """Of that run's state; else the instance's; else that which the last run left."""
        session = self._session
        record = await find_run(session, run) if run else None if session.instance else await latest_run(session)
        if record is not None:
            root, is_stale = record.state, await is_of_other_version(session, record)
        else:
            instance = session.require_instance()
            root, is_stale = instance.state.root, not instance.draft.same_as(session.graph)
        value = look_up(root, key.strip() or "$", self._workspace.limits)
        if value is not None:
            return {"value": shown(value, self._workspace.masker), "stale": is_stale}
        reason, nearest = explain_absence(root, key.strip())
        return {"reason": reason, "nearest": nearest, "stale": is_stale}

    async def _console(self, text: str) -> Reply:
        session = self._session
        if text.lower().split() == ["session", "reset"]:
            session.drop_instance()
            return await session.perform(Change(lambda _: Graph()), "session reset", self._options)
        if _is_script(text):
            return await session.perform(Build(text, replace=self._is_whole_graph(text)), "build", self._options)
        return await session.console(text, self._rehearsing(session.require_instance, ()))

    def _is_whole_graph(self, script: str) -> bool:
        try:
            commands = [command for _, command in parse_script(script, self._workspace.limits)]
        except Problem:  # building it says why
            return False
        return any(isinstance(command, CreateNode) and command.name.lower() == "root" for command in commands)

    def _load(self, body: str, headers: str, cid: str, earlier: RunRecord | None) -> Load:
        """A field that still reads as the earlier run's stands for its real value, secrets and all."""
        form = form_of(earlier, self._workspace.masker) if earlier else {}
        same_body, same_headers, same_model = input_of(earlier) if earlier else ({}, {}, {})
        if body == form.get("body"):
            given, model = same_body, {key: value for key, value in same_model.items() if key != "cid"}
        else:
            given, model = self._json(body.strip() or "{}", "The body"), {}
            require_structure(given)
        if cid:
            model["cid"] = same_model["cid"] if cid == form.get("cid") else cid
        return Load(given, same_headers if headers == form.get("headers") else parse_headers(headers), model)

    def _rehearsing(self, instance: Callable[[], Instance], mocks: Sequence[Mock]) -> Options:
        """Options with which a question about writes also shows what they would send."""

        async def ask(question: str) -> bool:
            rehearsal = await rehearse(self._workspace, instance(), mocks)
            sent = [[write, shown(request, self._workspace.masker)] for write, request in rehearsal.writes]
            return await self._ask(question, sent=sent, total=rehearsal.total, is_exact=rehearsal.is_exact)

        return replace(self._options, mocks=mocks, consent=Consent(ask))


def _is_script(text: str) -> bool:
    lines = [line.strip() for line in "".join(text.split(QUOTES)[::2]).splitlines() if line.strip()]
    return sum(map(starts_command, lines)) > 1 or (len(lines) > 1 and lines[0].startswith(("#", "```")))
