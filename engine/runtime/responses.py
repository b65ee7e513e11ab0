"""What an HTTP response means, with no I/O."""

import codecs
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.losses import Losses
from engine.base.values import Value, parse_structure, scrub
from engine.runtime.ports import Answer

REDIRECTS = (301, 302, 303, 307, 308)

HeaderLines = Mapping[str, str] | Iterable[tuple[str, str]]

_TEXT_TYPES = ("text/", "application/xml", "application/javascript")
_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE)
_MARKS = (  # UTF-32 first, because its little-endian mark starts with that of UTF-16
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Python's own codecs are no charsets. ASCII is read as UTF-8, which is what a mislabelled answer nearly always is.
_NOT_HONOURED = ("ascii", "idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")


def is_json(content_type: str) -> bool:
    media = content_type.partition(";")[0].strip().lower()
    return media.startswith("application/json") or media.endswith("+json")


def raw_response(status: int, headers: HeaderLines, content: bytes) -> Answer:
    """The response with its bytes as its body."""
    lines: dict[str, list[str]] = {}
    for name, text in headers.items() if isinstance(headers, Mapping) else headers:
        lines.setdefault(name.lower(), []).append(text)
    repeated = {name: texts for name, texts in lines.items() if len(texts) > 1}
    return Answer(status, content, {name: texts[-1] for name, texts in lines.items()}, repeated=repeated)


def decode_response(status: int, headers: HeaderLines, content: bytes, limits: Limits) -> Answer:
    return decoded(raw_response(status, headers, content), limits)


def decoded(raw: Answer, limits: Limits) -> Answer:
    """A raw response as a node sees it. JSON that is nested too deeply is a failure with status 500."""
    headers = raw.headers if "content-length" in raw.headers else raw.headers | {"x-content-length": str(len(raw.body))}
    losses = Losses()
    try:
        body = _body(raw.body, headers.get("content-type", ""), limits, losses)
        return replace(raw, body=body, headers=headers, losses=losses or None)
    except Problem as problem:
        return Answer(500, f"The response cannot be read. {problem}", delivery="unknown")


def is_json_scalar(answer: Answer) -> bool:
    """Whether the body is one JSON string, number, boolean or null, which stays the text that it came as."""
    if type(answer.body) is not str or not is_json(answer.headers.get("content-type", "")):
        return False
    with suppress(ValueError):
        return not answer.body.startswith(("{", "[")) and not isinstance(json.loads(answer.body), dict | list)
    return False


def is_redirect(answer: Answer) -> bool:
    return answer.status in REDIRECTS and "location" in answer.headers


def _body(content: bytes, content_type: str, limits: Limits, losses: Losses) -> Value:
    if is_json(content_type):
        text = _text(content, content_type).strip()
        structure = parse_structure(text or "{}", limits, losses)
        return text if structure is None else structure
    return _text(content, content_type) if content_type.lower().startswith(_TEXT_TYPES) else content


def _text(content: bytes, content_type: str) -> str:
    """A byte-order mark decides, then the charset, then UTF-8."""
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return content.decode(encoding, "replace")
    if declared := _CHARSET.search(content_type):
        with suppress(LookupError, ValueError):
            if (encoding := codecs.lookup(declared[1]).name) not in ("utf-8", *_NOT_HONOURED):
                return scrub(content.decode(encoding, "replace"))
    return content.decode("utf-8", "replace")
