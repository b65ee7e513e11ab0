"""Rewriting the old `model.key:type` suffixes as plugin calls."""

import re

PLUGIN_SUFFIXES = frozenset({"text", "binary", "int", "long", "float", "double", "boolean", "uuid", "length", "b64"})
_WITH_ARGUMENT = re.compile(r"(and|or|concat|substring|boolean\s*)\((.*)\)", re.S)


def rewrite_suffix(entry: str) -> str:
    """The entry with its suffix as a call, or the entry itself if it has none that we know."""
    source, arrow, target = (part.strip() for part in entry.rpartition("->"))
    if not arrow:
        return entry
    if source.startswith("model.") and ":" in source:
        source, suffix = (part.strip() for part in source.split(":", 1))
    elif target.startswith("model.") and ":" in target:
        target, suffix = (part.strip() for part in target.split(":", 1))
    else:
        return entry
    call = suffix_call(source, suffix)
    return f"{call} -> {target}" if call else entry


def suffix_call(source: str, suffix: str) -> str | None:
    if suffix in PLUGIN_SUFFIXES:
        return f"f:{suffix}({source})"
    if suffix == "!":
        return f"f:not({source})"
    match = _WITH_ARGUMENT.fullmatch(suffix)
    if match is None:
        return None
    name, argument = match[1].strip(), match[2].strip()
    if name == "substring":
        indexes = (index.strip() for index in argument.split(","))
        wrapped = (index if index.startswith("model.") else f"int({index})" for index in indexes if index)
        return f"f:substring({', '.join([source, *wrapped])})"
    if name != "boolean":
        return f"f:{name}({source}, {argument})"
    value, holds = boolean_test(argument)
    if value == "null":
        return f"f:{'isNull' if holds else 'notNull'}({source})"
    as_text = f"{source}:text" if source.startswith("model.") else source
    return f"f:{'eq' if holds else 'ne'}({as_text}, text({value}))"


def boolean_test(argument: str) -> tuple[str, bool]:
    """`V` or `V=flag`: the value to look for, and the result when it is found."""
    value, equals, flag = argument.partition("=")
    return value.strip(), not equals or flag.strip().lower() == "true"
