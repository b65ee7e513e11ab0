"""The capture file: one run, with all that is needed to replay it and no secret."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.masking import Masker
from engine.runs.record import RunRecord
from engine.runs.replay.plain_values import MALFORMED, Fields, load_limits, typed
from engine.runs.replay.records import dump_record, from_json, load_record, to_json
from engine.runtime.trace import TRACE_VERSION

if TYPE_CHECKING:
    from engine.workspace.workspace import Workspace

FORMAT = "minigraph-capture"
VERSION = 3
_RECAPTURE = "Restore the file, or save another with minigraph run --capture FILE."


class Recording(NamedTuple):
    """A captured run with a value for each of its secrets."""

    record: RunRecord
    limits: Limits
    secrets: dict[str, str]
    masker: Masker


@dataclass(frozen=True, slots=True)
class Capture:
    name: str  # what messages call the file
    graph_file: str | None  # what was run, from the capture's folder; None for a deployed graph
    demo_port: int | None
    secret_names: tuple[str, ...]
    run: Fields

    def recording(self, known_secrets: dict[str, str]) -> Recording:
        """A secret that is not known gets a stand-in, which travels and is encoded as the real one was."""
        secrets = known_secrets | {name: _stand_in(name) for name in self.secret_names if name not in known_secrets}
        masker = Masker({name: secrets[name] for name in self.secret_names})
        with _reading(self.name):
            document = from_json(self.run, masker)
            if absent := [part for part in ("launch", "library", "journal", "outcome") if document[part] is None]:
                raise KeyError(absent[0])
            return Recording(load_record(document), load_limits(document["limits"]), secrets, masker)


def write_capture(record: RunRecord, workspace: Workspace, graph_file: str | None = None) -> bytes:
    limits = workspace.limits
    if record.journal is None or not record.journal.complete:
        raise limits.exceeded("capture_bytes", "The run's requests and answers are too large to capture")
    data = {
        "format": FORMAT,
        "version": VERSION,
        "trace_version": TRACE_VERSION,
        "graph_file": graph_file,
        "demo_port": workspace.ports.demo_port,
        "secrets": sorted(workspace.config.secrets()),
        "run": to_json(dump_record(record, workspace), workspace.masker),
    }
    content = json.dumps(data | {"sha256": checksum(data)}, separators=(",", ":")).encode("ascii") + b"\n"
    if len(content) > limits.capture_bytes:
        raise limits.exceeded("capture_bytes", "The run is too large to capture")
    return content


def read_capture(text: str, name: str) -> Capture:
    with _reading(name):
        data = json.loads(text)
    if type(data) is not dict or data.get("format") != FORMAT:
        raise Problem("bad-capture", f"{name} is not a capture", "Save one with minigraph run GRAPH --capture FILE.")
    with _reading(name):
        version = typed(data["version"], int)
        intact = data.pop("sha256", None) == checksum(data)
    if version > VERSION:
        message = f"{name} is a version {clip(str(version))} capture, and this release reads up to version {VERSION}"
        raise Problem("bad-capture", message, "Upgrade minigraph-mcp.")
    if not intact:
        raise Problem("bad-capture", f"{name} was changed after it was saved: its sha256 does not match", _RECAPTURE)
    with _reading(name):
        graph_file = None if data["graph_file"] is None else typed(data["graph_file"], str)
        names = tuple(typed(secret, str) for secret in data["secrets"])
        return Capture(name, graph_file, data["demo_port"], names, typed(data["run"], dict))


def checksum(data: dict[str, Any]) -> str:
    """Of the content, so indenting the file does no harm; sorting its keys or rewriting its numbers does."""
    return hashlib.sha256(json.dumps(data, separators=(",", ":")).encode("ascii")).hexdigest()


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (*MALFORMED, Problem) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise Problem("bad-capture", f"{name} is damaged: {clip(reason, 200)}", _RECAPTURE) from None


def _stand_in(name: str) -> str:
    return "s" + hashlib.sha256(name.encode("utf-8", "replace")).hexdigest()[:22]
