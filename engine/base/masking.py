"""Hiding secrets by value, wherever a graph has put them."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, quote_plus

_SHORTEST_PREFIX = 4  # of a secret that a message cut short
_SHORTEST_EMBEDDED = 8  # base64 characters; fewer would turn up by chance
_CUT = "…"


class Masker:
    """Replaces each secret, as it is or as the engine encodes it, with a label that names it."""

    def __init__(self, secrets: dict[str, str], private: dict[str, str] | None = None, *, encoded: bool = True) -> None:
        """Graphs may read `secrets`, but not the `private` values, so those are only ever hidden.

        Their labels are never turned back, and the start of one is not masked: that would confirm a guess at it.
        Without `encoded`, only a secret's own text is looked for, which makes a masker for one use affordable.
        """
        self._labels: dict[str, str] = {}
        self._texts: dict[str, str] = {}  # every label, since another value of the secret may have needed it
        for label, text in (
            _labelled(secrets) if encoded else [(f"[secret:{name}]", text) for name, text in secrets.items()]
        ):
            self._labels.setdefault(text, label)
            self._texts[label] = text
        self._readable = dict(self._labels)
        for label, text in _labelled(private or {}):
            self._labels.setdefault(text, label)
        # Labels match too, and stay as they are, so that masking twice changes nothing.
        self._pattern = _any_of([*{*self._labels, *self._texts, *self._labels.values()}])

    def __bool__(self) -> bool:
        return bool(self._labels)

    def text(self, text: str) -> str:
        if not self._labels:
            return text
        text = self._pattern.sub(lambda match: self._labels.get(match[0], match[0]), text)
        if _CUT not in text:
            return text
        *cut, rest = text.split(_CUT)
        return _CUT.join([*map(self._without_prefix, cut), rest])

    def mask(self, value: Any) -> Any:
        """A value or plain JSON, with keys, text and bytes masked."""
        if not self._labels:
            return value
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(key): self.mask(item) for key, item in value.items()}
        if isinstance(value, bytes):
            return self.text(value.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")
        if isinstance(value, list | tuple):
            if _is_published_bytes(value):
                return list(self.mask(bytes(value)))
            return [self.mask(item) for item in value]
        if type(value) is int and str(value) in self._labels:
            return self._labels[str(value)]
        return value

    def unmask(self, value: Any) -> Any:
        """Put back the secrets that this masker knows. Labels of others stay."""
        if not self._labels:
            return value
        if isinstance(value, str):
            return self._pattern.sub(lambda match: self._texts.get(match[0], match[0]), value)
        if isinstance(value, bytes):
            return self.unmask(value.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")
        if isinstance(value, dict):
            return {self.unmask(key): self.unmask(item) for key, item in value.items()}
        if isinstance(value, list) and _is_published_bytes(value):
            return list(self.unmask(bytes(value)))
        return [self.unmask(item) for item in value] if isinstance(value, list) else value

    def _without_prefix(self, text: str) -> str:
        for secret, label in self._readable.items():
            start = text.find(secret[:_SHORTEST_PREFIX], max(0, len(text) - len(secret)))
            while start >= 0:
                if secret.startswith(text[start:]):
                    return text[:start] + label
                start = text.find(secret[:_SHORTEST_PREFIX], start + 1)
        return text


def _labelled(secrets: dict[str, str]) -> Iterator[tuple[str, str]]:
    for name, secret in secrets.items():
        yield from ((f"[secret:{name}{form}]", text) for form, text in _spellings(secret).items() if text)


def _spellings(secret: str) -> dict[str, str]:
    raw = secret.encode("utf-8", "surrogateescape")
    return {
        "": secret,
        ":trimmed": secret.strip(),
        ":json": (escaped := json.dumps(secret, ensure_ascii=False)[1:-1]),
        ":json-twice": json.dumps(escaped, ensure_ascii=False)[1:-1],  # a message that quotes it, itself shown as JSON
        ":json-ascii": json.dumps(secret)[1:-1],
        ":repr": repr(secret)[1:-1],
        ":query": quote(raw, safe=""),
        ":path": quote(raw, safe="!$&'()*+,=:@"),
        ":url": quote(raw, safe="".join(map(chr, range(33, 127)))),
        ":form": quote_plus(raw),
        ":base64": base64.b64encode(raw).decode(),
        ":lower": secret.lower(),
        **{f":base64-{shift}": _embedded_base64(raw, shift) for shift in range(3)},
    }


def _embedded_base64(raw: bytes, shift: int) -> str:
    """The characters that the secret alone decides when it is encoded inside longer text, as in Basic credentials."""
    encoded = base64.b64encode(bytes(shift) + raw).decode()
    core = encoded[(shift * 8 + 5) // 6 : (shift + len(raw)) * 8 // 6]
    return core if len(core) >= _SHORTEST_EMBEDDED else ""


def _is_published_bytes(items: list[Any] | tuple[Any, ...]) -> bool:
    return bool(items) and all(type(item) is int and 0 <= item < 256 for item in items)


def _any_of(texts: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))))
