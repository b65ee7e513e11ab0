"""Copying the workspace's database out and back in."""

from engine.workspace.storage.backups import back_up, restore
from engine.workspace.storage.rewinding import rewound_workflows

__all__ = ["back_up", "restore", "rewound_workflows"]
