"""Checking a webhook's signature on the raw body of a request, and signing a sample as its sender would."""

from __future__ import annotations

import base64
import hmac
import os
import time
from collections.abc import Mapping

from engine.base.errors import Problem
from engine.language.model import Graph
from engine.language.webhooks import SIGNATURE, Scheme, SignatureRule, signature_rule
from engine.runtime.program import Program
from engine.workspace.config import Config

_TIME_ITEM = "t="
_LONGEST_TIME = 12  # digits


def requires_signature(program: Program) -> bool:
    """True also if its properties are faulty: every caller is then refused."""
    return program.signature is not None


def verify_signature(program: Program, config: Config, headers: Mapping[str, str], body: bytes) -> None:
    """Raises Problem unless the graph needs no signature or this one is good. `headers` is by lower-case name."""
    if (rule := program.signature) is None:
        return
    if isinstance(rule, Problem):
        raise rule.again()
    keys, scheme = _keys(rule, config), rule.scheme
    for name in scheme.headers:
        if not headers.get(name):
            raise _refused(f"The request has no header {name}", f"Sign it as {rule.sender} webhooks are signed.")
    items = _items(scheme, headers[scheme.header])
    stamp = _signed_time(scheme, headers, items)
    given = [_tidied(scheme, item.removeprefix(scheme.prefix)) for item in items if item.startswith(scheme.prefix)]
    good = [_tidied(scheme, _signature(scheme, key, headers.get(scheme.id_header, ""), stamp, body)) for key in keys]
    if not any(hmac.compare_digest(one, other) for one in given for other in good):
        raise _refused("The signature does not match", "Check the key, and that the body is sent as it was signed.")
    if scheme.time_header and abs(time.time() - int(stamp)) > rule.tolerance_s:
        message = f"The signed time is more than {rule.tolerance_s} s from this server's"
        raise _refused(message, "Sign the request afresh, and check both clocks.")


def refuse_if_signed(program: Program) -> None:
    """For the ways in that have no raw body, and so cannot carry a signature."""
    if program.signature is not None:
        fix = f"Send a signed request to /api/graph/{program.graph_id}."
        raise Problem("signature-required", f"The graph {program.graph_id} requires a signature", fix, status=403)


def signed_headers(graph: Graph, config: Config, body: bytes) -> dict[str, str]:
    """What the sender would send with this body just now, by the first key that is set."""
    if (rule := signature_rule(graph)) is None:
        raise Problem("bad-argument", "The graph requires no signature", f"Set {SIGNATURE} on its root.")
    if isinstance(rule, Problem):
        raise rule
    scheme, stamp, message_id = rule.scheme, str(int(time.time())), f"msg_{os.urandom(12).hex()}"
    signature = scheme.prefix + _signature(scheme, _keys(rule, config)[0], message_id, stamp, body)
    if scheme.time_header == scheme.header:
        signature = f"{_TIME_ITEM}{stamp}{scheme.separator}{signature}"
    headers = {scheme.id_header: message_id, scheme.time_header: stamp} | {scheme.header: signature}
    return {name: text for name, text in headers.items() if name}


def _keys(rule: SignatureRule, config: Config) -> list[bytes]:
    """Only from the environment: a value under `[config]` would be a key written in a file that is shared."""
    texts = (os.environ.get(name, "").strip() for name in rule.secret_names if name in config.secret_names)
    keys = [key for text in texts if (key := _key_bytes(rule.scheme, text))]
    if not keys:
        form = " to the sender's whsec_… key" if rule.scheme.key_is_base64 else ""
        fix = f"The server's operator must set {' or '.join(rule.secret_names)}{form}, and list it under [secrets] env."
        raise Problem("no-signature-key", "There is no key for this graph's signatures", fix, status=503)
    return keys


def _key_bytes(scheme: Scheme, text: str) -> bytes:
    if not scheme.key_is_base64:
        return _bytes(text)
    try:
        encoded = text.removeprefix("whsec_")
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        return b""


def _items(scheme: Scheme, header: str) -> list[str]:
    return [item.strip() for item in (header.split(scheme.separator) if scheme.separator else [header])]


def _signed_time(scheme: Scheme, headers: Mapping[str, str], items: list[str]) -> str:
    """In seconds, as it was written. Empty if the sender signs none."""
    if not scheme.time_header:
        return ""
    stamp = headers[scheme.time_header].strip()
    if scheme.time_header == scheme.header:
        stamp = next((item.removeprefix(_TIME_ITEM) for item in items if item.startswith(_TIME_ITEM)), "")
    if not (stamp.isascii() and stamp.isdigit() and len(stamp) <= _LONGEST_TIME):
        raise _refused(f"The header {scheme.time_header} has no time", "Give it in whole seconds since 1970.")
    return stamp


def _signature(scheme: Scheme, key: bytes, message_id: str, stamp: str, body: bytes) -> str:
    code = hmac.new(key, _bytes(scheme.before_body.format(id=message_id, time=stamp)), scheme.algorithm)
    code.update(body)
    return code.hexdigest() if scheme.encoding == "hex" else base64.b64encode(code.digest()).decode()


def _tidied(scheme: Scheme, signature: str) -> bytes:
    """As bytes, since `compare_digest` refuses text that is not ASCII."""
    return _bytes(signature.strip()).lower() if scheme.encoding == "hex" else _bytes(signature.strip())


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _refused(message: str, fix: str) -> Problem:
    return Problem("bad-signature", message, fix, status=401)
