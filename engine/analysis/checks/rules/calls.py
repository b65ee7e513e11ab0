"""Where a call's `input[]` puts things."""

import re
from collections.abc import Iterator

from engine.analysis.checks.entries import Entry
from engine.analysis.checks.facts import PROVIDER, Facts
from engine.analysis.checks.finding import Report
from engine.analysis.checks.secrets import secret_in
from engine.base.errors import clip
from engine.base.suggest import nearest
from engine.language.model import EXTENSION, FETCHER, TASK
from engine.language.settings import fill_settings
from engine.runtime.http import HTTP_TASK

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_PLACES = ("header", "query", "path_parameter", "body")
_OTHER_PLACES = {"path": "path_parameter", "params": "query", "param": "query", "query_parameter": "query"}


def unfilled_placeholder(facts: Facts) -> Iterator[Report]:
    for url in facts.lines("url"):
        path, _, query = fill_settings(url.written, lambda key: "").partition("?")
        names = dict.fromkeys(_PLACEHOLDER.findall(path))
        given = {
            entry.target.partition(".")[2]: entry
            for entry in facts.mappings
            if entry.target.startswith("path_parameter.")
        }
        for name in names:
            if name not in given:
                yield _unfilled(facts, name, [entry for key, entry in given.items() if key not in names])
        for name in _PLACEHOLDER.findall(query):
            message = f"Only the path of a url is filled in, so {{{clip(name)}}} in its query is sent as it stands"
            yield url.report("unfilled-placeholder", message, "Remove it, and add input[]=PARAMETER -> query.NAME.")


def _unfilled(facts: Facts, name: str, unused: list[Entry]) -> Report:
    message = f"Nothing fills {{{clip(name)}}} in the url, so every call is refused"
    if "." in name:
        fix = f"A url has no variables. Write {{id}} there, and add input[]={clip(name)} -> path_parameter.id."
        return facts.report("unfilled-placeholder", message, fix)
    target = f"path_parameter.{name}"
    astray = unused or [entry for entry in facts.mappings if entry.target.rpartition(".")[2] == name]
    if astray:
        return astray[0].report(
            "unfilled-placeholder", message, f"Map it to {clip(target)}.", astray[0].with_target(target)
        )
    fix = f"Add input[]=PARAMETER -> {clip(target)}, and declare that parameter in the Dictionary."
    return facts.report("unfilled-placeholder", message, fix)


def misplaced_input(facts: Facts) -> Iterator[Report]:
    for entry in facts.lines("input"):
        if entry.source and (fault := _misplacement(facts, entry)):
            message, fix, meant = fault
            ready = entry.with_target(meant) if meant else None
            yield entry.report("misplaced-input", message, f"Write {clip(meant)}." if meant else fix, ready)


def _misplacement(facts: Facts, entry: Entry) -> tuple[str, str, str | None] | None:
    target = entry.target
    place, dot, key = target.partition(".")
    shown = clip(target)
    if facts.role == PROVIDER:
        if not dot or place in _PLACES:
            return None
        near = _OTHER_PLACES.get(place) or next(iter(nearest(place, _PLACES, cutoff=0.7)), None)
        meant = f"{near}.{key}" if near else key if key.partition(".")[0] in _PLACES else f"body.{target}"
        return f"{shown} is a field of the body, because it starts with none of {', '.join(_PLACES)}", "", meant
    if facts.role in (TASK, EXTENSION) and target.startswith("input.body."):
        message = f"A target is already a key of the callee's body, so this arrives as input.body.{shown}"
        return message, "", target.removeprefix("input.body.")
    if facts.role == EXTENSION and target in ("*", "input.body") and not facts.text("extension").startswith("flow://"):
        message = f"Only a task takes a whole body: the graph gets this under the key '{target}'"
        return message, "Map each key on a line of its own, as in input[]=input.body.id -> id.", None
    if facts.role in (FETCHER, EXTENSION) and dot and place != "model" and facts.lines("for_each"):
        message = f"Under for_each the nested target {shown} is not sent"
        return message, "Use a plain name as the target, or build the map under model and pass that.", None
    if facts.role == TASK and dot and place == "header" and facts.text("task") == HTTP_TASK:
        if secret_in(entry.written):
            return None  # the line's one finding is secret-literal
        return f"{shown} is a header of the task, and is not sent with the HTTP request", "", f"headers.{key}"
    return None


def secret_literal(facts: Facts) -> Iterator[Report]:
    for entry in facts.lines("input"):
        if entry.source and entry.target.startswith(("header.", "headers.")) and (secret := secret_in(entry.written)):
            header = entry.target.partition(".")[2]
            name = re.sub(r"\W", "_", f"{facts.alias}_{header.lower().removeprefix('x-')}").upper()
            scheme = next((scheme for scheme in ("Bearer ", "Basic ") if secret.startswith(scheme)), "")
            message = f"A fixed value goes to the header {header}, so everyone who sees the graph sees the credential"
            fix = f'Keep it in the environment variable {name}, listed in minigraph.toml as [secrets] env = ["{name}"].'
            yield entry.report(
                "secret-literal", message, fix, entry.holding(f"text({scheme}${{{name}}}) -> {entry.target}")
            )
