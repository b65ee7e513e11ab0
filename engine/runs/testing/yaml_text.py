"""Writing cases as YAML that people can read, and changing a file without disturbing the rest of it."""

import io
import json
import re
from typing import Any

import yaml

from engine.base.yaml_files import YamlDocument

_TAG = "tag:yaml.org,2002:"
_INLINE_WIDTH = 72
_LIKE_A_NUMBER = re.compile(r"[-+]?\.?[0-9][-+.0-9a-zA-Z]*")  # PyYAML follows YAML 1.1, and would not quote 1e3 or 0o7
_VERSION = re.compile(r"^version: *[0-9.]+", re.M)
_ITEM_START = re.compile(r" *(?=-(?: |$))")


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    is_awkward = not text.isprintable() or _LIKE_A_NUMBER.fullmatch(text)
    return dumper.represent_scalar(f"{_TAG}str", text, '"' if is_awkward else None)


def _fits(value: Any) -> bool:
    return len(value) < _INLINE_WIDTH and len(json.dumps(value, ensure_ascii=False)) <= _INLINE_WIDTH


_Dumper.add_representer(str, _text)
_Dumper.add_representer(dict, lambda dumper, value: dumper.represent_mapping(f"{_TAG}map", value, _fits(value)))
_Dumper.add_representer(list, lambda dumper, value: dumper.represent_sequence(f"{_TAG}seq", value, _is_flat(value)))


def _is_flat(items: list[Any]) -> bool:
    return _fits(items) and not any(type(item) is dict for item in items)


def whole_file(version: int, cases: list[dict[str, Any]]) -> str:
    return f"version: {version}\ncases:\n" + "\n".join("".join(_case_lines(case, "  ")) for case in cases)


def with_version(text: str, version: int) -> str | None:
    """None if the text has no plain line that says its version."""
    changed, count = _VERSION.subn(f"version: {version}", text, count=1)
    return changed if count else None


def spliced(
    text: str, document: YamlDocument, replaced: dict[int, dict[str, Any]], added: list[dict[str, Any]]
) -> str | None:
    """The text with only those cases changed, if its cases are a block list. The caller must read the result back."""
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    starts = [document.line_of("cases", index) - 1 for index in range(len(document.value.get("cases") or ()))]
    dashes = [_ITEM_START.match(lines[start]) for start in starts]
    if not dashes or not dashes[0] or not all(dashes):
        return None
    indent = dashes[0][0]
    later_keys = (document.line_of(key) - 1 for key in document.value)
    limits = [*starts[1:], min((line for line in later_keys if line > starts[-1]), default=len(lines))]
    ends = [_before_comments(lines, limit) for limit in limits]
    lines[ends[-1] : ends[-1]] = [line for case in added for line in ("\n", *_case_lines(case, indent))]
    for index in sorted(replaced, reverse=True):
        lines[starts[index] : ends[index]] = _case_lines(replaced[index], indent)
    return "".join(lines)


def _before_comments(lines: list[str], end: int) -> int:
    """Comments that end a case's lines belong to whatever follows."""
    while lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    return end


def _case_lines(case: dict[str, Any], indent: str) -> list[str]:
    dumper = _Dumper(io.StringIO(), sort_keys=False)
    node = dumper.represent_mapping(f"{_TAG}map", case.items(), False)
    text = yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=2**30)
    return [f"{indent}{'  ' if number else '- '}{line}\n" for number, line in enumerate(text.split("\n")[:-1])]
