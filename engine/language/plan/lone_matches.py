"""Queries that give one match bare, where a list is needed. In 4.12 such a query always gives a list."""

import re
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.language.plan.entry import Entry
from engine.language.plan.uses import Line, Use, Uses
from engine.language.query_variables import with_stand_ins
from engine.language.sources import PluginCall, Query

FIX = "Add mercury=4.12 to root: there such a query always gives a list, also of one match or of none."

# What each plugin makes of a first argument that is no list.
_WITHOUT_A_LIST = {
    "length": "f:length counts its characters",
    "isEmpty": "f:isEmpty looks inside it, or fails",
    "includes": "f:includes searches its text",
    "getFirst": "f:getFirst fails",
    "getLast": "f:getLast fails",
    "uniqueSet": "f:uniqueSet gives null",
    "updateListOfMap": "f:updateListOfMap gives no rows",
}
_NO_COLUMN = "does not take it for a column"
_PICKS_BY_ID = re.compile(r"\[\?\(?\s*@\.(?:\w*_)?(?:id|key|code|sku|\w+Id)\s*==[^&|\]]*\](?:\.[\w-]+)+$")
_FIELD_AFTER_FILTER = re.compile(r"\[\?.*\](?:\.[\w-]+)+$")


class ListNeed(NamedTuple):
    query: str
    consequence: str
    where: Entry  # the line that needs the list

    @property
    def is_doubtful(self) -> bool:
        """A field of the one row with some id may well be the list. And Mercury's tutorial makes columns this way."""
        return self.consequence.endswith(_NO_COLUMN) or bool(_PICKS_BY_ID.search(self.query))

    @property
    def may_select_a_list(self) -> bool:
        return bool(_FIELD_AFTER_FILTER.search(self.query))

    def outcome(self, entry: Entry) -> str:
        place = "" if self.where is entry else f" (in {self.where.node}: {clip(self.where.written)})"
        return f"the match itself and not a list of one, so {self.consequence}{place}"


def list_need(uses: Uses, line: Line) -> ListNeed | None:
    """Why the query in this line has to give a list, if it has to and may not."""
    entry, source = line.entry, line.entry.source
    if line.runner.dialect.indefinite_queries_give_lists:
        return None
    queries = [source]
    if isinstance(source, PluginCall) and source.plugin and source.arguments:
        first = source.arguments[0]
        if source.name in _WITHOUT_A_LIST and isinstance(first, Query) and is_indefinite(first):
            return ListNeed(first.text, _WITHOUT_A_LIST[source.name], entry)
        queries = [each for at, each in enumerate(source.arguments) if at in source.plugin.returns]
    query = next((each for each in queries if isinstance(each, Query) and is_indefinite(each)), None)
    if query is None:
        return None
    if entry.key == "for_each":
        return ListNeed(query.text, "for_each has no list to go through", entry)
    if not line.written or line.appends or "[" in entry.target:
        return None
    for use in uses.of(line):
        if consequence := _consequence(use):
            return ListNeed(query.text, consequence, use.line.entry)
    later = (
        each for each in uses.writers(line.written) if each.runner is line.runner and each.position > line.position
    )
    if (following := next(later, None)) and following.entry.target == f"{entry.target}[]":
        return ListNeed(query.text, "appending to it drops it", following.entry)
    return None


def need_of_argument(line: str) -> str | None:
    """The same, from nothing but the text of a line that starts with a plugin."""
    call = re.match(r"\s*f:(\w+)\(\s*\$", line)
    return _WITHOUT_A_LIST.get(call[1]) if call else None


def _consequence(use: Use) -> str | None:
    read = use.read
    if len(read.keys) < len(use.path):
        is_column = use.plugin in ("listOfMap", "updateListOfMap") and len(read.keys) == len(use.path) - 1
        return f"f:{use.plugin} {_NO_COLUMN}" if is_column else None
    after = read.path.rpartition(use.path[-1])[2] if len(read.keys) == len(use.path) else None
    if f"{use.path[-1]}[" in read.path:
        return "an index or a filter on it finds no item"
    if after != "":
        return None
    if use.line.entry.key == "for_each" and read.use == "source":
        return "for_each has no list to go through"
    return _WITHOUT_A_LIST.get(use.plugin) if use.is_first_argument else None


def is_indefinite(source: Query) -> bool:
    from engine.language.jsonpath import parse_query  # most graphs have no query

    try:
        return not parse_query(with_stand_ins(source.query)).is_definite
    except Problem:
        return False
