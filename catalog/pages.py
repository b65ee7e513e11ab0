"""Catalog entries as Markdown: a page for each entry, and an index for each kind."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from catalog.files import EXAMPLES, Entry, articles, data, entries, walkthrough

AsScript = Callable[[Path], str]


def command_page(command: Entry) -> str:
    aliases = ", ".join(f"`{alias}`" for alias in command["aliases"])
    return _page(
        f"# {command['name']}",
        command["summary"],
        _fenced("\n\n".join(command["forms"])),
        _bullets(command["details"]),
        aliases and f"Also spelt {aliases}.",
        command["tools"] and "MCP: " + ", ".join(f"`{tool}`" for tool in command["tools"]) + ".",
        "## Example",
        *map(_console_example, command["examples"]),
    )


def skill_page(skill: Entry, check: Entry | None) -> str:
    """`check` is the one that reports any use of this skill, if there is such."""
    example = skill["example"]
    return _page(
        f"# {skill['name']}",
        skill["summary"],
        f"The checker reports it as `{check['code']}`. Fix: {check['fix']}" if check else "",
        _section("Properties", _bullets(map(_property, skill["properties"]))),
        _section("How it works", _bullets(skill["details"])),
        _section("State written", _bullets(f"`{key}`: {meaning}" for key, meaning in skill["writes"].items())),
        _section("Pitfalls", _bullets(skill["pitfalls"])),
        "## Example",
        _fenced("\n".join(example["script"])),
        _calls(example["calls"]),
        _see(skill["see"]),
    )


def plugin_page(plugin: Entry) -> str:
    newest = plugin | plugin.get("changed", {})
    since = newest.get("since")
    return _page(
        f"# {newest['signature']}",
        newest["summary"],
        _bullets(map(_evaluation, newest["examples"])),
        f"This needs `mercury={since}` on the root node." if since else "",
        _section(f"Before {since}", _older_plugin(plugin) if "changed" in plugin else ""),
    )


def _older_plugin(plugin: Entry) -> str:
    return f"`{plugin['signature']}`: {plugin['summary']}\n\n{_bullets(map(_evaluation, plugin['examples']))}"


def _plugin_line(plugin: Entry) -> str:
    since = f" ({plugin['since']})" if "since" in plugin else ""
    line = f"`{plugin['signature']}`{since}: {plugin['summary']}"
    return f"{line} {_plugin_line(plugin['changed'])}" if "changed" in plugin else line


def check_page(check: Entry) -> str:
    return _page(
        f"# {check['code']} ({check.get('severity', 'run-time warning')})",
        check["summary"],
        f"Fix: {check['fix']}",
        _section("Wrong", _fenced(check.get("wrong", ""))),
        _section("Right", _fenced(check.get("right", ""))),
    )


def example_page(example: Entry, as_script: AsScript) -> str:
    name = example["id"]
    flows = (EXAMPLES / "flows" / f"{flow}.yml" for flow in example.get("flows", ()))
    return _page(
        f"# {example['title']} ({name})",
        walkthrough(name),
        "## Script",
        _fenced(as_script(EXAMPLES / "graphs" / f"{name}.json")),
        *(_section(f"flows/{path.name}", _fenced(path.read_text(encoding="utf-8"))) for path in flows),
        "## Try it",
        f"It is deployed: `call_graph` with `graph_id` `{name}`. To change a copy, `import_graph` it.",
        _calls(example["calls"]),
    )


def command_index() -> str:
    lines = (f"`{command['name']}`: {command['summary']}" for command in entries("commands"))
    return _page("# Console commands", "The `command` tool takes one at a time.", _bullets(lines))


def skill_index() -> str:
    return _page("# Skills", _bullets(f"`{skill['name']}`: {skill['summary']}" for skill in entries("skills")))


def plugin_index() -> str:
    return _page(
        "# Plugins",
        "A plugin call is a mapping source. Its arguments are paths, constants or JSONPath, never another call.",
        "One that is marked with a version needs that version on the root node, as in `mercury=4.12`.",
        _bullets(map(_plugin_line, entries("plugins"))),
    )


def check_index() -> str:
    checks = (f"`{check['code']}` ({check['severity']}): {check['summary']}" for check in entries("checks"))
    warnings = (f"`{warning['code']}`: {warning['summary']}" for warning in data("checks")["warnings"])
    return _page(
        "# Checks",
        "Findings never change a dry run; errors block `deploy_graph`. `help CODE` shows a wrong and a right graph.",
        _bullets(checks),
        _section("Warnings of a run", _bullets(warnings)),
    )


def example_index() -> str:
    lines = (f"{n}. `{example['id']}`: {example['title']}" for n, example in enumerate(entries("examples"), 1))
    return _page("# Examples", "In teaching order. Open one with `help tutorial N` or `help ID`.", "\n".join(lines))


def topic_index() -> str:
    def names(kind: str, found: Iterable[str]) -> str:
        return f"{kind}: " + ", ".join(f"`{name}`" for name in found)

    lines = (
        "`guide`: enough for most graphs",
        names("In depth", articles()),
        names("`skills`", (skill["name"] for skill in entries("skills"))),
        names("`commands`", (command["name"] for command in entries("commands"))),
        "`plugins`, or one of them: `f:concat`",
        "`checks`, or a finding's code: `missing-join`",
        "`examples`, or one of them: `tutorial 3`",
    )
    return _page("# Help topics", _bullets(lines))


def _property(described: Entry) -> str:
    name = described["name"] + ("[]" if described["list"] else "")
    owner = f"{described['node']} " if "node" in described else ""
    return f"{owner}`{name}`{' (required)' if described['required'] else ''}: {described['summary']}"


def _console_example(example: Entry) -> str:
    return _fenced("\n\n".join(example["commands"])) + f"\n\nThe last reply has `{example['shows']}` in it."


def _evaluation(example: Entry) -> str:
    given = f" on the body {_json(example['input'])}" if example["input"] else ""
    result = f"text matching `{example['pattern']}`" if "pattern" in example else _json(example["result"])
    return f"`{example['source']}`{given} gives {result}"


def _calls(calls: list[Entry]) -> str:
    lines = _bullets(map(_call, calls))
    if any("mocks" in call for call in calls):
        return lines + "\n\nOnly `run` and `test_graph` take mocks, so `import_graph` it first."
    if any("cid" in call for call in calls):
        return lines + "\n\nThe cid is the `x-correlation-id` header of `call_graph`, or `model.cid` of `run`."
    return lines


def _call(call: Entry) -> str:
    cid = f" with cid `{call['cid']}`" if "cid" in call else ""
    mocks = f" with the mocks {_json(call['mocks'])}" if "mocks" in call else ""
    status = f"status {call['status']}, " if "status" in call else ""
    return f"{_json(call['body'])}{cid}{mocks} gives {status}{_json(call['answer'])}"


def _see(topics: list[str]) -> str:
    return "See also " + ", ".join(f"`help {topic}`" for topic in topics) + "." if topics else ""


def _json(value: object) -> str:
    return f"`{json.dumps(value, ensure_ascii=False)}`"


def _fenced(text: str) -> str:
    return text and f"```\n{text.strip()}\n```"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _section(heading: str, body: str) -> str:
    return body and f"## {heading}\n\n{body}"


def _page(*blocks: str) -> str:
    return "\n\n".join(block.strip() for block in blocks if block) + "\n"
