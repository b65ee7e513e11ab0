"""Choosing operations, and saying what an import did: shared by the tool and the command line."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from engine.authoring.openapi.description import Description
from engine.authoring.openapi.endpoints import Endpoint, endpoint_of
from engine.authoring.openapi.importing import Imported
from engine.base.errors import Problem
from engine.workspace.config import Config

MOST_AT_ONCE = 200


class Choice(NamedTuple):
    endpoints: list[Endpoint]
    skipped: list[str]  # each with its reason


def choose(description: Description, names: Sequence[str]) -> Choice:
    """Raises Problem for a name that is unknown, and if none of the operations can be expressed."""
    if len(names) > MOST_AT_ONCE:
        fix = f"Import the ones that the graph calls, up to {MOST_AT_ONCE} at a time."
        raise Problem("bad-argument", f"{len(names):,} operations are too many for one import", fix)
    choice, fix = Choice([], []), ""
    for operation in {each.id: each for each in map(description.operation, names)}.values():
        try:
            choice.endpoints.append(endpoint_of(operation, description))
        except Problem as problem:
            choice.skipped.append(f"{operation.id}: {problem.message}")
            fix = problem.fix
    if not choice.endpoints:
        raise Problem("not-expressible", f"Nothing was imported. {'. '.join(choice.skipped)}", fix)
    return Choice(choice.endpoints, [f"{reason}. {fix}" for reason in choice.skipped])


def import_report(imported: Sequence[Imported], skipped: list[str], config: Config) -> dict[str, Any]:
    report = {
        "skipped": skipped,
        "configure": list(dict.fromkeys(_to_configure(imported, config))),
        "notes": _notes(imported),
        "operations": list(map(_operation, imported)),
    }
    return {key: value for key, value in report.items() if value}


def _operation(imported: Imported) -> dict[str, Any]:
    fields = {
        "id": imported.endpoint.id,
        "status": imported.status,
        "dictionary": imported.dictionary,
        "provider": imported.provider,
        "call": f"{imported.endpoint.method} {imported.endpoint.url}",
        "contract": imported.signature,
        "fetcher": "\n".join(imported.fetcher),
        "differences": imported.differences,
    }
    if imported.status == "kept":  # the description no longer speaks for these nodes
        del fields["call"], fields["contract"]
    return {key: value for key, value in fields.items() if value}


def _notes(imported: Sequence[Imported]) -> list[str]:
    """Each note once, with the operations that it is about unless that is all of them."""
    about: dict[str, list[str]] = {}
    for each in imported:
        for note in each.endpoint.notes:
            about.setdefault(note, []).append(each.endpoint.id)
        if each.status == "kept":
            note = "The nodes have been edited, so they were kept. To import afresh, delete both nodes first."
            about.setdefault(note, []).append(each.endpoint.id)
    return [note if len(ids) == len(imported) else f"{', '.join(ids)}: {note}" for note, ids in about.items()]


def _to_configure(imported: Iterable[Imported], config: Config) -> Iterator[str]:
    for endpoint in (each.endpoint for each in imported):
        for credential in endpoint.credentials:
            name, host = credential.secret, endpoint.host or "the service"
            if config.setting(name) is None:
                yield (
                    f"Put {credential.holds} for {host} in the environment variable {name}, "
                    f'and list it in minigraph.toml: [secrets] env = ["{name}"].'
                )
            else:
                yield f"{name} is set already, and will be sent to {host}."
