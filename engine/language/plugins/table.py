"""The plugins of each dialect, by name."""

from collections.abc import Mapping
from functools import cache

import catalog
from engine.base.errors import Problem, clip
from engine.base.suggest import nearest
from engine.language.dialects import DIALECTS, Dialect, too_old_for
from engine.language.other_ways import other_way
from engine.language.plugins import (  # noqa: F401  (importing a module registers its functions)
    arithmetic,
    conversions,
    dates,
    exact,
    lists,
    logic,
    lookups,
    session,
    structures,
    text,
    times,
    validation,
)
from engine.language.plugins.declaration import FIRST_SET, Plugin, declared


@cache
def plugins_of(dialect: Dialect) -> Mapping[str, Plugin]:
    plugins = {}
    for entry in catalog.data("plugins")["plugins"]:
        for version in (entry, entry | entry.get("changed", {})):
            if version.get("since", FIRST_SET) in dialect.plugin_sets:
                plugins[entry["name"]] = declared(version)
    return plugins


def unknown_plugin(name: str, well_formed: bool, dialect: Dialect, *, in_flow: bool = False) -> Problem:
    """Why `f:name` cannot be called: no plugin has the name, or the call lacks a bracket."""
    plugins = plugins_of(dialect)
    if name in plugins and not well_formed:
        return Problem("unknown-plugin", f"f:{name} needs both brackets", f"Write {plugins[name].signature}.")
    if other := next((each for each in DIALECTS.values() if name in plugins_of(each)), None):
        return too_old_for("unknown-plugin", f"f:{name}", dialect, other, in_flow=in_flow)
    guess = name.strip().lower()
    meant = [each.name for each in plugins.values() if guess in each.other_names] or nearest(
        guess, plugins, cutoff=0.74
    )
    fix = f"Use one of: {', '.join(plugins)}. For anything else, use a Python step (help python)."
    fix = other_way(name) or (f"Did you mean {plugins[meant[0]].signature}?" if meant else fix)
    return Problem("unknown-plugin", f"There is no plugin named '{clip(name)}'", fix)
