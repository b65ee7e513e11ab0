"""The workbench and its sessions: the commands that they take, and the replies and events that they give."""

from engine.authoring.help import help_text
from engine.authoring.session.instance import Instance
from engine.authoring.session.reading import look_up
from engine.authoring.session.reply import Reply, SessionEvent
from engine.authoring.session.requests import (
    PAGE,
    Build,
    Change,
    Deploy,
    ImportFile,
    ImportGiven,
    Load,
    Options,
    Request,
    RunAfresh,
    SaveCopy,
    Undo,
    Upload,
)
from engine.authoring.session.session import Session
from engine.authoring.session.transcript import from_page
from engine.authoring.session.uploads import require_structure, upload
from engine.authoring.session.workbench import DEFAULT_SESSION, Workbench
from engine.authoring.tool_help import summary_of, tool_help
from engine.language.commands import (
    WORD_ALIASES,
    Connect,
    CreateNode,
    DeleteNode,
    Disconnect,
    EditCommand,
    Execute,
    Export,
    ImportGraph,
    ImportNode,
    PatchNode,
    Run,
    SessionCommand,
    UpdateNode,
    command_word,
    parse_command,
)
from engine.workspace.storage.authorship import UNKNOWN, Author

__all__ = [
    "DEFAULT_SESSION",
    "PAGE",
    "UNKNOWN",
    "WORD_ALIASES",
    "Author",
    "Build",
    "Change",
    "Connect",
    "CreateNode",
    "DeleteNode",
    "Deploy",
    "Disconnect",
    "EditCommand",
    "Execute",
    "Export",
    "ImportFile",
    "ImportGiven",
    "ImportGraph",
    "ImportNode",
    "Instance",
    "Load",
    "Options",
    "PatchNode",
    "Reply",
    "Request",
    "Run",
    "RunAfresh",
    "SaveCopy",
    "Session",
    "SessionCommand",
    "SessionEvent",
    "Undo",
    "UpdateNode",
    "Upload",
    "Workbench",
    "command_word",
    "from_page",
    "help_text",
    "look_up",
    "parse_command",
    "require_structure",
    "summary_of",
    "tool_help",
    "upload",
]
