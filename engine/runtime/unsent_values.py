"""Warnings for values that the author gave, and that an HTTP request leaves out, as it does in Mercury."""

from collections.abc import Callable, Iterator

from engine.base.errors import Site, clip
from engine.base.losses import Losses
from engine.base.text_forms import text_form
from engine.base.values import Value, map_at
from engine.runtime.parameter_styles import is_structure

Warn = Callable[[str, Site, str, str], None]

_MOST_NAMED = 5


def warn_of_task_request(request: Value, node: str, losses: Losses, warn: Warn) -> None:
    """`request` is what async.http.request was given."""
    if type(request) is not dict:
        return
    query = map_at(map_at(request, "parameters"), "query")
    nested = [name for name, item in query.items() if any(map(is_structure, item if type(item) is list else [item]))]
    if nested:
        message = f"A map or a nested list cannot go in this query, so it was left out: {_listed(nested)}"
        fix = f"Use a Provider with style[]=query.{clip(nested[0])}: deepObject, or send it as text with f:text."
        warn("value-not-sent", Site(node, "parameters.query"), message, fix)
    if text_form(request.get("method")) == "PATCH" and (fields := list(null_fields(request.get("body"), losses))):
        warn_of_nulls(fields, Site(node, "body"), "a Provider, and call that instead", warn)


def null_fields(body: Value, losses: Losses, above: str = "") -> Iterator[str]:
    """The paths of the fields that are null, or were when they came in. A PATCH replaces a list whole."""
    if type(body) is dict:
        yield from (above + key for key in losses.nulls_of(body))
        for key, item in body.items():
            yield from [above + key] if item is None else null_fields(item, losses, f"{above}{key}.")


def warn_of_nulls(fields: list[str], site: Site, provider: str, warn: Warn) -> None:
    """Only for a PATCH, where a null clears a field and an absent one leaves it as it is."""
    message = f"A null counts as absent, so this PATCH does not clear {_listed(fields)}"
    fix = f"To send it as null, add clear[]=text({clip(fields[0])}) to {provider}. See help requests."
    warn("value-not-sent", site, message, fix)


def _listed(names: list[str]) -> str:
    return ", ".join(map(clip, names[:_MOST_NAMED])) + (", …" if len(names) > _MOST_NAMED else "")
