"""The properties by which a root requires a webhook's signature, and the ways in which senders sign."""

from __future__ import annotations

import re
from typing import NamedTuple

from engine.base.errors import Problem
from engine.base.suggest import did_you_mean
from engine.language.model import Graph, Node
from engine.language.timing import DURATION, duration_ms

SIGNATURE = "webhook_signature"
SECRET, TOLERANCE = "signature_secret", "signature_tolerance"
HEADER, ALGORITHM, ENCODING, PREFIX = (f"signature_{name}" for name in ("header", "algorithm", "encoding", "prefix"))
OPTIONS = (SECRET, TOLERANCE, HEADER, ALGORITHM, ENCODING, PREFIX)
GENERIC = "hmac"
NO_TOOL = "A graph that requires a signature cannot be a tool, since a tool's call cannot be signed"

_DEFAULT_TOLERANCE_S = 300
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")
_HEADER_NAME = re.compile(r"[a-z0-9_-]+")


class Scheme(NamedTuple):
    """How a sender signs. Header names are in lower case."""

    header: str
    prefix: str = ""  # of each signature in the header
    encoding: str = "hex"
    algorithm: str = "sha256"
    before_body: str = ""  # what is signed ahead of the body, with {id} and {time} filled in
    separator: str = ""  # between the items of a header that holds several
    time_header: str = ""  # if it is `header`, the time is its item t=
    id_header: str = ""
    key_is_base64: bool = False  # after an optional whsec_

    @property
    def headers(self) -> list[str]:
        """All that a request must have."""
        return list(dict.fromkeys(filter(None, (self.header, self.time_header, self.id_header))))


def _standard(brand: str) -> Scheme:
    scheme = Scheme(f"{brand}-signature", "v1,", "base64", before_body="{id}.{time}.", separator=" ")
    return scheme._replace(time_header=f"{brand}-timestamp", id_header=f"{brand}-id", key_is_base64=True)


SCHEMES = {
    "github": Scheme("x-hub-signature-256", "sha256="),
    "stripe": Scheme("stripe-signature", "v1=", before_body="{time}.", separator=",", time_header="stripe-signature"),
    "slack": Scheme("x-slack-signature", "v0=", before_body="v0:{time}:", time_header="x-slack-request-timestamp"),
    "shopify": Scheme("x-shopify-hmac-sha256", encoding="base64"),
    "standard-webhooks": _standard("webhook"),
    "svix": _standard("svix"),
}
SENDERS = (*SCHEMES, GENERIC)


class SignatureRule(NamedTuple):
    sender: str
    scheme: Scheme
    secret_names: tuple[str, ...]  # a signature by any of them is good
    tolerance_s: int  # how far the signed time may be from ours


def asks_for_signature(root: Node | None) -> bool:
    """A secret's name alone counts too, so that a misspelt `webhook_signature` does not leave the graph open."""
    if root is None:
        return False
    return SIGNATURE in root.properties or any(map(_VARIABLE.fullmatch, _secret_names(root)))


def signature_rule(graph: Graph) -> SignatureRule | Problem | None:
    """None if no signature is required. With a Problem one is, and none can be good."""
    root = graph.nodes.get("root")
    return _rule_of(root) if root is not None and asks_for_signature(root) else None


def _rule_of(root: Node) -> SignatureRule | Problem:
    """No message quotes a value, since the key may have been written where its name belongs."""
    try:
        for key in root.properties:
            if key.startswith("signature_") and key not in OPTIONS:
                raise _bad(key, "is not a property", did_you_mean(key, OPTIONS, f"Use {', '.join(OPTIONS)}."))
        sender = _one_of(root, SIGNATURE, SENDERS, "")
        scheme = _generic(root) if sender == GENERIC else _of_sender(root, sender)
        names = _secret_names(root)
        if not names or not all(map(_VARIABLE.fullmatch, names)):
            fix = f"Write {SECRET}=WEBHOOK_SECRET, with no ${{…}}, and list that variable under [secrets] env."
            raise _bad(SECRET, "must be the name, in capitals, of the variable that holds the key", fix)
        return SignatureRule(sender, scheme, names, _tolerance_s(root, scheme))
    except Problem as problem:
        return problem


def _secret_names(root: Node) -> tuple[str, ...]:
    written = root.lines(SECRET) or root.text(SECRET).split(",")
    return tuple(name.strip() for name in written if name.strip())


def _generic(root: Node) -> Scheme:
    header = root.text(HEADER).lower()
    if not _HEADER_NAME.fullmatch(header):
        raise _bad(HEADER, "must name the header that holds the signature", f"Write {HEADER}=x-signature.")
    encoding = _one_of(root, ENCODING, ("hex", "base64"), "hex")
    algorithm = _one_of(root, ALGORITHM, ("sha256", "sha1", "sha384", "sha512"), "sha256")
    return Scheme(header, root.text(PREFIX), encoding, algorithm)


def _of_sender(root: Node, sender: str) -> Scheme:
    for key in (HEADER, ALGORITHM, ENCODING, PREFIX):
        if key in root.properties:
            raise _bad(key, f"is fixed for {sender}", f"Remove it, or write {SIGNATURE}={GENERIC}.")
    return SCHEMES[sender]


def _tolerance_s(root: Node, scheme: Scheme) -> int:
    if TOLERANCE not in root.properties:
        return _DEFAULT_TOLERANCE_S
    if not scheme.time_header:
        raise _bad(TOLERANCE, "cannot hold, since this sender signs no time", "Remove it.")
    if (ms := duration_ms(root.text(TOLERANCE))) is None:
        raise _bad(TOLERANCE, f"must be {DURATION}", f"Write {TOLERANCE}=5m.")
    return ms // 1000


def _one_of(root: Node, key: str, choices: tuple[str, ...], default: str) -> str:
    written = root.text(key).lower() or default
    if written not in choices:
        fix = did_you_mean(written, choices, f"Write {key}={choices[0]}, for example.")
        raise _bad(key, f"must be one of {', '.join(choices)}", fix)
    return written


def _bad(key: str, fault: str, fix: str) -> Problem:
    return Problem("bad-signature-rule", f"{key} {fault}", fix, node="root", status=500)
