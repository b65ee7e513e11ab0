"""Where in the state the sources of an `output[]` list are found. It may read the answer and the model, and no more."""

from engine.base.errors import Problem, clip


def call_source(text: str, alias: str) -> str:
    """The path or query in the state that a source in a calling node's `output[]` stands for."""
    if _is_under(text, "result", ".["):
        return f"{alias}.{text}"
    if text.startswith("$.result"):
        return f"$['{alias}']{text[1:]}"
    if text.startswith((f"{alias}.", "model.", "$.model.")):
        return text
    raise _unreadable(text, f"result, result.KEY, model.KEY or {alias}.KEY")


def dictionary_source(text: str, fetcher: str) -> str:
    if _is_under(text, "response", "."):
        return f"{fetcher}.{text}"
    if text.startswith("$.response"):
        return f"$['{fetcher}']{text[1:]}"
    if text.startswith(("model.", "$.model.")):
        return text
    raise _unreadable(text, "response, response.KEY or model.KEY")


def _is_under(text: str, name: str, separators: str) -> bool:
    return text.startswith(name) and text[len(name) : len(name) + 1] in ("", *separators)


def _unreadable(text: str, allowed: str) -> Problem:
    return Problem("bad-mapping", f"output[] cannot read '{clip(text)}'", f"Read {allowed}, a constant or a plugin.")
