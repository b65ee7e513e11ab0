"""The commands that tools can give and the console cannot spell, and what goes with any command."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import field

from engine.base.records import record
from engine.base.values import Value
from engine.language.commands import Command
from engine.language.model import Graph
from engine.runs.approval import Consent
from engine.runs.runner import Watch
from engine.runtime.mocks import Mock
from engine.workspace.storage.authorship import UNKNOWN, Author

PAGE = Author("page", "a person in the Playground")


@record
class Load:
    """`instantiate graph` with JSON in place of seeds."""

    body: Value = None
    headers: dict[str, Value] | None = None
    model: dict[str, Value] | None = None


@record
class RunAfresh:
    """Instantiate, then run that very instance, whatever else the session is doing."""

    load: Load


@record
class Upload:
    content: Value
    namespace: str = "body"  # or "header" or "model"


@record
class Build:
    source: str | Graph  # a script, or a graph to take as it is
    replace: bool = True
    loads: Sequence[Load] = ()  # one run for each


@record
class Change:
    """Any other edit, as one undo step."""

    apply: Callable[[Graph], Graph]


@record
class Undo:
    steps: int


@record
class ImportFile:
    path: str
    node: str | None = None


@record
class ImportGiven:
    """`import graph`, of a graph that the caller brings."""

    graph: Graph


@record
class SaveCopy:
    graph_id: str
    replace: bool = False  # even if a different graph is saved under that id


@record
class Deploy:
    graph_id: str | None  # by default, the root's name
    as_tool: bool | None = None  # None leaves it as it is
    reserved_names: Collection[str] = ()  # of the built-in tools
    force: bool = False  # even over a file that has changed, or if waiting workflows could no longer be resumed
    version: int | None = None  # go back to this one, and leave the draft alone
    graph: Graph | None = None  # deploy this one, and leave the draft alone


Request = Command | Load | RunAfresh | Upload | Build | Change | Undo | ImportFile | ImportGiven | SaveCopy | Deploy


@record
class Options:
    if_revision: int | None = None
    mocks: Sequence[Mock] = ()
    consent: Consent = field(default_factory=Consent)
    watch: Watch | None = None
    author: Author = UNKNOWN
