"""The text of a Provider's `pages=` and `items=`."""

import re
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.language.paths import Path, parse_path, path_of

BAD_PAGES = "bad-pages"

# Each form, with a line that shows it.
FORMS = {
    "link": "link",
    "next": "next response.next",
    "cursor": "cursor response.next_cursor -> cursor",
    "page": "page page",
    "offset": "offset offset",
    "last": "last id -> starting_after while response.has_more",
}
FORMS_FIX = "Write one of: " + "; ".join(f"pages={line}" for line in FORMS.values()) + ". See help paging."

_AFTER_THE_FORM = {
    "link": "",
    "next": " (?P<source>[^ ]+)",
    "cursor": " (?P<source>[^ ]+) -> (?P<parameter>[^ ]+)",
    "page": " (?P<parameter>[^ ]+)(?: from (?P<first>[0-9]{1,9}))?",
    "offset": " (?P<parameter>[^ ]+)(?: from (?P<first>[0-9]{1,9}))?",
    "last": " (?P<source>[^ ]+) -> (?P<parameter>[^ ]+)",
}
_CONDITION = "(?: (?P<word>while|until) (?P<flag>[^ ]+))?"


class Spot(NamedTuple):
    """A place in an answer: a path in its body, or else a header."""

    text: str
    path: Path | None = None
    header: str = ""


class PageParameter(NamedTuple):
    """Where a request says which page it wants: in its query, unless there is a path in its body."""

    name: str
    in_body: Path | None = None


class Paging(NamedTuple):
    form: str
    source: Spot | None = None  # of the next address or the cursor; for `last`, of the id within an item
    parameter: PageParameter | None = None
    first: int = 0  # the first page's number or offset
    flag: Spot | None = None  # says whether there is more
    flag_means_more: bool = True  # `while`, and not `until`


def parse_pages(text: str) -> Paging:
    line = " ".join(text.replace("->", " -> ").split())
    form = line.partition(" ")[0]
    if form not in FORMS:
        raise Problem(BAD_PAGES, f"'{clip(form)}' is no form of paging", FORMS_FIX)
    match = re.fullmatch(form + _AFTER_THE_FORM[form] + _CONDITION, line)
    if match is None:
        fix = f"Write it like pages={FORMS[form]}. See help paging."
        raise Problem(BAD_PAGES, f"'{clip(line)}' is not how the form {form} is written", fix)
    said = {name: part for name, part in match.groupdict().items() if part is not None}
    source = None
    if "source" in said:
        source = Spot(said["source"], _path(said["source"])) if form == "last" else _spot(said["source"])
    return Paging(
        form,
        source,
        _parameter(said["parameter"]) if "parameter" in said else None,
        int(said.get("first", 1 if form == "page" else 0)),
        _spot(said["flag"]) if "flag" in said else None,
        said.get("word") != "until",
    )


def parse_body_path(text: str) -> Path:
    """`response.` may be left out."""
    if text == "response":
        return path_of()
    return _path(text.removeprefix("response."))


def _spot(text: str) -> Spot:
    if text.startswith("header.") and text != "header.":
        return Spot(text, header=text.removeprefix("header.").lower())
    return Spot(text, parse_body_path(text))


def _parameter(text: str) -> PageParameter:
    if text.startswith("body."):
        path = _path(text.removeprefix("body."))
        if all(type(step) is str for step in path.steps):
            return PageParameter(text, path)
    elif not text.startswith(("header.", "path_parameter.")) and (name := text.removeprefix("query.")):
        return PageParameter(name)
    fix = "Name a query parameter, or write body.NAME for a field of the request's body."
    raise Problem(BAD_PAGES, f"A page cannot be asked for in '{clip(text)}'", fix)


def _path(text: str) -> Path:
    path = parse_path(text)
    if path is None or None in path.steps or text.startswith("$.") or re.search(r"[\s{}]", text):
        fix = "Write keys joined by dots, as in response.meta.next. A query or a variable cannot stand here."
        raise Problem(BAD_PAGES, f"'{clip(text)}' is not a plain path", fix)
    return path
