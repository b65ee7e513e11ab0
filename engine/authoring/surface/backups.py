"""Copying the workspace's database out and back in."""

from engine.workspace.storage.backups import back_up, restore

__all__ = ["back_up", "restore"]
