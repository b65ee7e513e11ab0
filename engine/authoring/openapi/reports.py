"""Choosing operations, and saying what an import did: shared by the tool and the command line."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from engine.authoring.openapi.credentials import Credential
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
        "configure": list(_to_configure(imported, config)),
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
            note = (
                "The nodes were kept, because they have been edited or a fetcher depends on their whole body. "
                "To import afresh, delete both nodes first."
            )
            about.setdefault(note, []).append(each.endpoint.id)
    return [note if len(ids) == len(imported) else f"{', '.join(ids)}: {note}" for note, ids in about.items()]


def _to_configure(imported: Iterable[Imported], config: Config) -> Iterator[str]:
    """One entry for each credential, with the hosts and the scopes of all the operations that use it."""
    uses: dict[str, list[tuple[Credential, Imported]]] = {}
    for each in imported:
        for credential in each.endpoint.credentials:
            uses.setdefault(credential.secret, []).append((credential, each))
    for name, users in uses.items():
        credential = users[0][0]
        hosts = list(dict.fromkeys(each.endpoint.host or "HOST" for _, each in users))
        if name in users[0][1].in_secrets:
            state = "is set already" if config.setting(name) else "must be set and listed under [secrets] env"
            yield f"{name} {state}, and will be sent to {', '.join(hosts)}."
        elif credential.table in config.auth or credential.table in config.features:
            yield f"{credential.table} is set already in minigraph.toml, and will sign these calls."
        else:
            scopes = list(dict.fromkeys(scope for each, _ in users for scope in each.scopes))
            opening = "If the service needs signing in" if all(each.optional for each, _ in users) else "To sign in"
            table = credential.table_text(hosts, scopes)
            yield f"{opening}, add this to minigraph.toml and set its environment variables:\n{table}"
