"""A workflow's record as the SQL stores keep it. Mercury does not read these, so they need not be in its encoding."""

import json

from engine.base.exact_json import dump_exact, load_exact
from engine.base.values import Value
from engine.workspace.stores import store

_RECORD_FORMAT = 1


class JsonRecords:
    def encode(self, record: dict[str, Value]) -> bytes:
        envelope = {"format": _RECORD_FORMAT, "record": dump_exact(record)}
        return json.dumps(envelope, separators=(",", ":")).encode("ascii")

    def decode(self, key: store.Key, encoded: bytes) -> dict[str, Value]:
        try:
            envelope = json.loads(encoded)
            if envelope["format"] > _RECORD_FORMAT:
                raise store.saved_by_newer(key)
            record = load_exact(envelope["record"])
        except (ValueError, TypeError, KeyError, RecursionError):
            raise store.undecodable(key) from None
        if type(record) is not dict:
            raise store.undecodable(key)
        return record
