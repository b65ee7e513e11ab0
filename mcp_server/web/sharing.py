"""The session that a socket opens, and how it shares another's draft and instance."""

from __future__ import annotations

import itertools
import secrets
from dataclasses import dataclass
from functools import partial

from engine.authoring.surface.graphs import Graph
from engine.authoring.surface.runs import RunRecord
from engine.authoring.surface.sessions import (
    DEFAULT_SESSION,
    Instance,
    Options,
    Reply,
    Request,
    Session,
    SessionCommand,
    SessionEvent,
    Workbench,
    parse_command,
)
from engine.authoring.surface.values import Problem, clip
from engine.authoring.surface.workspace import Database, Draft, Drafts

_serial_numbers = itertools.count(1)


async def existing_session(workbench: Workbench, name: str) -> Session:
    """Naming a session over HTTP never starts one. The default one is there before its first edit."""
    opened = workbench.open_sessions.get(name)
    await (owner_of(opened) if opened else workbench).drafts.ready()
    if name in workbench.open_sessions or name == DEFAULT_SESSION or workbench.drafts.load(name).revision:
        return workbench.session(name)
    fix = "Give the id that an open console socket was greeted with, or the name of an MCP session."
    raise Problem("unknown-session", f"There is no session '{clip(name)}'", fix, status=404)


def owner_of(session: Session) -> Session:
    """The session whose draft and instance this one works on."""
    while isinstance(session, SocketSession) and session.primary is not None:
        session = session.primary
    return session


def socket_only_command(text: str) -> SessionCommand | None:
    """`session subscribe`, `unsubscribe` or `reset`, if that is what the text says."""
    try:
        command = parse_command(text) if _is_about_session(text) else None
    except Problem:
        return None
    return command if isinstance(command, SessionCommand) and command.action != "show" else None


class SocketSession(Session):
    """Lives in memory until `close`. While subscribed it is a window on its primary, under its own name."""

    def __init__(self, workbench: Workbench) -> None:
        self.primary: Session | None = None
        self._workbench = workbench
        self._database = Database(None)
        name = f"ws-{secrets.randbelow(900_000) + 100_000}-{next(_serial_numbers)}"
        drafts = Drafts(self._database, lambda: workbench.workspace.limits)
        super().__init__(name, drafts, workbench.runner, workbench.make_room)
        workbench.open_sessions[name] = self

    @property
    def draft(self) -> Draft:
        return super().draft if self.primary is None else owner_of(self).draft

    @property
    def instance(self) -> Instance | None:
        return self._instance if self.primary is None else owner_of(self).instance

    @instance.setter
    def instance(self, instance: Instance | None) -> None:
        self._instance = instance

    @property
    def last_run(self) -> RunRecord | None:
        return self._last_run if self.primary is None else owner_of(self).last_run

    @last_run.setter
    def last_run(self, record: RunRecord | None) -> None:
        self._last_run = record

    @property
    def is_shared(self) -> bool:
        return self.primary is not None or bool(self.subscribers)

    async def console(self, text: str, options: Options | None = None) -> Reply:
        if self.primary is None or _is_about_session(text):
            return await super().console(text, options)
        return self._as_own(await owner_of(self).console(text, options))

    async def perform(self, request: Request, echo: str, options: Options | None = None) -> Reply:
        if self.primary is None:
            return await super().perform(request, echo, options)
        return self._as_own(await owner_of(self).perform(request, echo, options))

    async def from_socket(self, text: str, options: Options) -> Reply:
        """As `console`, with the commands that only the socket itself may give."""
        command = socket_only_command(text)
        if command is None:
            return await self.console(text, options)
        reply = self._begin(text.strip())
        try:
            if command.session is not None:
                await self._subscribe(await existing_session(self._workbench, command.session), reply)
            elif command.action == "unsubscribe":
                self._unsubscribe(reply)
            else:
                self._reset()
                reply.say("Session restarted")
        except Problem as problem:
            reply.fail(problem)
        return reply

    def clear(self) -> None:
        self._leave_primary()
        super().clear()

    def close(self) -> None:
        self._reset()
        self._workbench.close_session(self)
        self._database.close()

    def _begin(self, command: str) -> Reply:
        if not _is_about_session(command):
            return super()._begin(command)
        reply = Reply(self.name, command, partial(_emit_unshared, self))
        reply.say(f"> {command}")
        return reply

    def _as_own(self, reply: Reply) -> Reply:
        reply.session = self.name
        return reply

    async def _subscribe(self, primary: Session, reply: Reply) -> None:
        self._check_subscription(primary)
        if self.graph.nodes and not primary.graph.nodes:
            await _fill_empty_draft(primary, self.graph, self.name)
            self._check_subscription(primary)  # that may have waited
        self.drop_instance()
        self.last_run, self.primary, self.subscribed_to = None, primary, primary.name
        primary.subscribers.append(self.name)
        primary.listeners.append(_Relay(self))
        _tell(primary, f"{self.name} subscribed to your session")
        reply.say(f"Subscribed to {primary.name}")
        self.emit(SessionEvent("draft", self.draft.revision))
        if self.graph.find("root"):  # the cue on which Mercury's page redraws
            reply.say("> update node root...")
            reply.say("node root updated")

    def _check_subscription(self, primary: Session) -> None:
        if self.primary is not None:
            message, fix = (
                f"This session is already subscribed to {self.primary.name}",
                "Use `session unsubscribe` first.",
            )
        elif primary is self:
            message, fix = "A session cannot subscribe to itself", "Give the id of another session."
        elif primary.subscribed_to is not None:
            message = f"{primary.name} is not a primary session: it is subscribed to {primary.subscribed_to}"
            fix = f"Subscribe to {owner_of(primary).name}."
        else:
            return
        raise Problem("bad-subscription", message, fix)

    def _unsubscribe(self, reply: Reply) -> None:
        if self.primary is None:
            reply.say("Nothing to unsubscribe")
            return
        name, graph = self.primary.name, self.graph
        self._leave_primary()
        _take_draft(self, graph, name)
        reply.say(f"Session unsubscribed from {name}")

    def _reset(self) -> None:
        for relay in [listener for listener in self.listeners if isinstance(listener, _Relay)]:
            relay.subscriber._detach(self)
            _take_draft(relay.subscriber, self.graph, self.name)
            _tell(relay.subscriber, f"Session {self.name} has closed")
        self.drafts.delete(self.name)
        self.clear()

    def _leave_primary(self) -> None:
        if (primary := self.primary) is not None:
            self._detach(primary)
            _tell(primary, f"{self.name} unsubscribed from your session")

    def _detach(self, primary: Session) -> None:
        primary.listeners.remove(_Relay(self))
        primary.subscribers.remove(self.name)
        self.primary = self.subscribed_to = None


@dataclass(frozen=True, slots=True)
class _Relay:
    """Listens to a primary for one subscriber."""

    subscriber: SocketSession

    def __call__(self, event: SessionEvent) -> None:
        self.subscriber.emit(event)


def _is_about_session(text: str) -> bool:
    return text.lstrip("\ufeff").lstrip()[:8].lower().split()[:1] == ["session"]


def _tell(session: Session, message: str) -> None:
    _emit_unshared(session, SessionEvent("message", message))


def _emit_unshared(session: Session, event: SessionEvent) -> None:
    """For this session's own watchers, and not for its subscribers."""
    session.transcript.note(event)
    masked = event._replace(data=session.workspace.masker.mask(event.data))
    for listener in list(session.listeners):
        if not isinstance(listener, _Relay):
            listener(masked)


async def _fill_empty_draft(session: Session, graph: Graph, origin: str) -> None:
    """An edit that got the database's lock first is kept."""
    drafts, label = session.drafts, f"take the draft of {origin}"
    edit = await drafts.in_turn(lambda: drafts.edit(session.name, lambda draft: draft if draft.nodes else graph, label))
    session.emit(SessionEvent("draft", edit.revision))


def _take_draft(session: SocketSession, graph: Graph, origin: str) -> None:
    """Its database is in memory, so nothing waits."""
    edit = session.drafts.edit(session.name, lambda draft: graph, f"take the draft of {origin}")
    session.emit(SessionEvent("draft", edit.revision))
