"""The folder of the user, and what it holds."""

from engine.workspace.adapters.atomic import write_atomically
from engine.workspace.folders import PASSING, Folder, stamps_in
from engine.workspace.graphs import GraphFile, file_name_of, ids_in, is_graph_id, load_from, undeployed_program
from engine.workspace.listing import Entry, deployed_entries, exported_entries
from engine.workspace.location import CONFIG_FILE, find_workspace
from engine.workspace.storage.database import Database
from engine.workspace.storage.drafts import Draft, Drafts
from engine.workspace.storage.opening import ignore_in_git
from engine.workspace.workspace import Workspace

__all__ = [
    "CONFIG_FILE",
    "PASSING",
    "Database",
    "Draft",
    "Drafts",
    "Entry",
    "Folder",
    "GraphFile",
    "Workspace",
    "deployed_entries",
    "exported_entries",
    "file_name_of",
    "find_workspace",
    "ids_in",
    "ignore_in_git",
    "is_graph_id",
    "load_from",
    "stamps_in",
    "undeployed_program",
    "write_atomically",
]
