"""The signature that a graph requires of its callers: for describe_graph, an OpenAPI document and a review."""

from typing import Any

from engine.base.errors import Problem
from engine.language.model import Graph
from engine.language.webhooks import GENERIC, SignatureRule, signature_rule


def signature_facts(graph: Graph) -> dict[str, Any]:
    """Empty if it requires none."""
    rule = signature_rule(graph)
    if not isinstance(rule, SignatureRule):
        return {} if rule is None else {"error": f"Every caller is refused. {rule}"}
    facts = {"sender": rule.sender, "headers": rule.scheme.headers, "secrets": list(rule.secret_names)}
    return facts | ({"tolerance_s": rule.tolerance_s} if rule.scheme.time_header else {})


def security_schemes(graph: Graph) -> dict[str, Any]:
    """One for each header. OpenAPI has no type for a signature, and the key's name is no business of a caller."""
    rule = signature_rule(graph)
    if not isinstance(rule, SignatureRule):
        return {}
    scheme = rule.scheme
    signed = f"{scheme.before_body} and the raw body" if scheme.before_body else "the raw body"
    meanings = {scheme.id_header: "The message's id", scheme.time_header: "The time, in seconds since 1970"}
    start = f"t=TIME,{scheme.prefix}" if scheme.time_header == scheme.header else scheme.prefix
    meanings[scheme.header] = f"{start}SIGNATURE: the HMAC-{scheme.algorithm.upper()} of {signed}, in {scheme.encoding}"
    return {
        name: {"type": "apiKey", "in": "header", "name": name, "description": meanings[name]} for name in scheme.headers
    }


def signature_changes(before: Graph, after: Graph) -> list[dict[str, str]]:
    """In the form of a contract's changes."""
    old, new = _in_words(before), _in_words(after)
    if old == new:
        return []
    if not new:
        change, text = "removed", f"It no longer requires {old}: unsigned requests will run"
    elif not old:
        change, text = "added", f"It now requires {new}"
    else:
        change, text = "changed", f"It required {old}, and now requires {new}"
    return [{"change": change, "path": "signature", "text": text}]


def _in_words(graph: Graph) -> str:
    rule = signature_rule(graph)
    if rule is None or isinstance(rule, Problem):
        return "" if rule is None else "a signature, by faulty properties that refuse every caller"
    scheme, words = rule.scheme, f"a {rule.sender} signature"
    if rule.sender == GENERIC:
        words = f"an HMAC-{scheme.algorithm.upper()} signature ({scheme.header}: {scheme.prefix}{scheme.encoding})"
    return f"{words} by {' or '.join(rule.secret_names)}" + (
        f" within {rule.tolerance_s} s" if scheme.time_header else ""
    )
