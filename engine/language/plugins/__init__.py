"""The `f:name(…)` functions of data mapping."""

from engine.language.plugins.declaration import Argument, Plugin
from engine.language.plugins.table import plugins_of, unknown_plugin

__all__ = ["Argument", "Plugin", "plugins_of", "unknown_plugin"]
