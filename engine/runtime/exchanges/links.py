"""The addresses of pages: the Link header (RFC 8288), and one parameter of a query."""

import re
from urllib.parse import quote, unquote_plus, urljoin

from engine.base.errors import Problem
from engine.base.text_forms import quoted
from engine.runtime.urls import build_url, split_url

_TOKEN = re.compile(r'<(?P<address>[^<>]*)>|(?P<name>[^\s;,=<>"]+)\s*(?:=\s*(?P<value>"(?:[^"\\]|\\.)*"?|[^;,]*))?')


def next_link(lines: list[str]) -> str | None:
    """The first address whose relations include `next`."""
    for line in lines:
        address = None
        for token in _TOKEN.finditer(line):
            if token["address"] is not None:
                address = token["address"].strip()
            elif address is not None and token["name"].lower() == "rel":
                if "next" in (token["value"] or "").strip().strip("\"'").lower().split():
                    return address
                address = None  # only a link's first `rel` counts
    return None


def on_same_origin(base: str, address: str) -> str:
    """The address, made absolute. The request's credentials go with it, so it may lead nowhere else."""
    fix = "Page with a cursor, a page number or an offset instead."
    try:
        scheme, colon, rest = urljoin(base, address).partition(":")
        url = build_url(scheme.lower() + colon + rest.replace("{", "%7B"), {}, [])
    except (Problem, ValueError):
        fix = "If it is a cursor, write pages=cursor PATH -> PARAMETER."
        raise Problem("paging-failed", f"The next address {quoted(address)} is no HTTP address", fix) from None
    here, there = split_url(base)[0], split_url(url)[0]
    if here != there:
        places = f"{there.scheme}://{there.authority}, and the Provider at {here.scheme}://{here.authority}"
        raise Problem("paging-failed", f"The next page was not fetched, because it is at {places}", fix)
    return url


def query_value(url: str, name: str) -> str | None:
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&"))
    return next((unquote_plus(text) for key, _, text in pairs if unquote_plus(key) == name), None)


def with_query_value(url: str, name: str, text: str) -> str:
    """The other parameters stay exactly as they were encoded."""
    path, _, query = url.partition("?")
    others = [pair for pair in query.split("&") if pair and unquote_plus(pair.partition("=")[0]) != name]
    pair = "=".join(quote(part, "", errors="replace") for part in (name, text))
    return f"{path}?{'&'.join([*others, pair])}"
