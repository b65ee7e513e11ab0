"""What `minigraph check --upgrade` prints."""

from collections.abc import Iterator

from engine.authoring.surface.analysis import Finding, Upgrade
from mcp_server.cli.common import GOOD, GRAPH_AT_FAULT, Report, printable

_ADVICE = (
    "Go through the lines, add mercury=4.12 to each graph's root, and run its tests. "
    'Flows follow mercury = "4.12" under [compat] in minigraph.toml.\n'
    'Not listed is what only a caller\'s data shows, such as a boolean or the text "1.0" sent where a number is meant.'
)


def upgrade_report(found: dict[str, Upgrade | Finding], strict: bool) -> Report:
    upgrades = {name: each for name, each in found.items() if isinstance(each, Upgrade)}
    unreadable = {name: each for name, each in found.items() if isinstance(each, Finding)}
    count = sum(each.line_count for each in upgrades.values())
    ok = not unreadable and not (strict and count)
    data = {
        "ok": ok,
        "checked": len(found),
        "findings": [{"file": name, **finding.to_json()} for name, finding in unreadable.items()],
        "files": [{"file": name, **each.to_json()} for name, each in upgrades.items()],
    }
    lines = [row for name, each in upgrades.items() for row in _rows(name, each)]
    lines += [f"{name}: {finding}" for name, finding in unreadable.items()]
    lines.append(f"{len(found)} checked: {_counted(count)} between Mercury 4.11 and 4.12")
    if not all(each.named and each.dialect == "4.12" for each in upgrades.values()):
        lines.append(_ADVICE)
    return Report(GOOD if ok else GRAPH_AT_FAULT, data, printable("\n".join(lines)))


def _rows(name: str, upgrade: Upgrade) -> Iterator[str]:
    if upgrade.named and upgrade.dialect == "4.12":
        yield f"{name}: names 4.12 already"
        return
    yield f"{name}: {'names' if upgrade.named else 'runs as'} {upgrade.dialect}, and {_counted(upgrade.line_count)}"
    for difference in upgrade.to_json()["differences"]:
        for line in difference["lines"]:
            where = line.get("node") or f"line {line['line_number']}, task {line['task']}"
            yield f"  {where}: {line['line']}"
        yield f"    4.11: {difference['old']}"
        yield f"    4.12: {difference['new']}"


def _counted(count: int) -> str:
    return f"{count:,} lines differ" if count > 1 else f"{count or 'no'} line differs"
