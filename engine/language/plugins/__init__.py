"""The `f:name(…)` functions of data mapping."""

from engine.language.plugins.table import PLUGINS, Plugin, unknown_plugin

__all__ = ["PLUGINS", "Plugin", "unknown_plugin"]
