"""What the demo API answers: two people, their accounts, and a few aids for trying things out offline."""

import json
import socket
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, unquote

Reply = tuple[int, dict[str, Any]]

_PEOPLE = {"100": ("Peter", ["a101", "b202", "c303", "d400", "e500"]), "200": ("Mary", ["a101"])}
_ACCOUNTS = {
    "a101": ("Saving", 25032.13),
    "b202": ("Current", 6020.68),
    "c303": ("C/D", 120000.0),
    "d400": ("apple", 6000.0),
    "e500": ("google", 8200.0),
}
_DEMO_CLIENT = "Basic ZGVtbzpkZW1v"  # demo:demo
_DEMO_TOKEN = "token-of-the-demo-api"
_PAGE_SIZE = 2
_LARGEST_BODY = 1_000_000
_MOST_COUNTERS = 10_000
_counting = threading.Lock()


class DemoHandler(BaseHTTPRequestHandler):
    """Serves one connection until it closes."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 30

    def __init__(self, connection: socket.socket, counts: Counter[str]) -> None:
        self._counts = counts
        super().__init__(connection, ("127.0.0.1", 0), None)  # type: ignore[arg-type]

    def _respond(self) -> None:
        steps = [unquote(step) for step in self.path.partition("?")[0].strip("/").split("/")]
        status, reply = self._route(steps, self._fields())
        content = json.dumps(reply).encode()
        self.send_response_only(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        if self.close_connection:
            self.send_header("connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _respond

    def log_message(self, format: str, *args: Any) -> None:
        """The run's trace already shows each call."""

    def _fields(self) -> dict[str, Any]:
        length = _number(self.headers.get("content-length", "0"))
        if length is None or length > _LARGEST_BODY:
            self.close_connection = True
            return {}
        try:
            body = json.loads(self.rfile.read(length))
        except (ValueError, RecursionError):
            return {}
        return body if isinstance(body, dict) else {}

    def _route(self, steps: list[str], fields: dict[str, Any]) -> Reply:
        match steps:
            case ["api", "mdm", "profile"]:
                return self._profile(fields.get("person_id"))
            case ["api", "mdm", "profile", person]:
                return self._profile(person)
            case ["api", "account", "details"]:
                return _account(fields.get("account_id"))
            case ["api", "accounts"]:
                return _page_of_accounts(dict(parse_qsl(self.path.partition("?")[2])))
            case ["api", "cache", "counter", key]:
                return 200, {"count": self._count(f"counter/{key}")}
            case ["api", "oauth", "token"] if self.headers.get("authorization") == _DEMO_CLIENT:
                return 200, {"access_token": _DEMO_TOKEN, "token_type": "Bearer", "expires_in": 3600}
            case ["api", "oauth", "token"]:
                return 401, {"error": "invalid_client"}
            case ["api", "me"]:
                signed_in = self.headers.get("authorization") == f"Bearer {_DEMO_TOKEN}"
                return self._profile("100") if signed_in else _error(401, "Sign in first")
            case ["api", "echo", "auth"]:
                return 200, {"auth": self.headers.get("authorization")}
            case ["api", "notices" | "bookings" | "reversals"] if self.command == "POST":
                return 200, {"accepted": True}
            case ["api", "payouts"] if self.command == "POST":
                is_open = _account(fields.get("account"))[0] == 200
                return (200, {"paid": True}) if is_open else _error(422, "There is no such account to pay into")
            case ["api", "flaky", written] if (failures := _number(written)) is not None:
                return self._flaky(failures)
        return _error(404, "Resource not found")

    def _profile(self, person: Any) -> Reply:
        if self.headers.get("x-exception") == "true":
            return _error(401, "simulated exception")
        if person is None:
            return _error(400, "Missing person id")
        if str(person) not in _PEOPLE:
            return _error(400, f"Profile {person} not found")
        name, accounts = _PEOPLE[str(person)]
        profile = {"id": str(person), "name": name, "address": f"{person} World Blvd"}
        observed = {"observed_ttl": self.headers["x-ttl"]} if "x-ttl" in self.headers else {}
        return 200, {"profile": profile, "accounts": accounts, **observed}

    def _flaky(self, failures: int) -> Reply:
        """Fails that many times, succeeds, and starts over. Each correlation id has its own count."""
        caller = self.headers.get("x-correlation-id", "")
        attempt = (self._count(f"flaky/{failures}/{caller}") - 1) % (failures + 1) + 1
        return (
            _error(503, f"Attempt {attempt} failed on purpose") if attempt <= failures else (200, {"attempt": attempt})
        )

    def _count(self, key: str) -> int:
        with _counting:
            if key not in self._counts and len(self._counts) >= _MOST_COUNTERS:
                del self._counts[next(iter(self._counts))]
            self._counts[key] += 1
            return self._counts[key]


def _account(account: Any) -> Reply:
    if not isinstance(account, str):
        return _error(400, "Missing account id")
    if account not in _ACCOUNTS:
        return _error(400, f"Account {account} not found")
    kind, balance = _ACCOUNTS[account]
    return 200, {"account": {"holder": "100", "details": {"id": account, "type": kind, "balance": balance}}}


def _page_of_accounts(query: dict[str, str]) -> Reply:
    after = query.get("cursor", query.get("starting_after", ""))
    left = [account for account in _ACCOUNTS if account > after]
    data = [{"id": account, "type": _ACCOUNTS[account][0]} for account in left[:_PAGE_SIZE]]
    has_more = len(left) > _PAGE_SIZE
    return 200, {"data": data, "has_more": has_more, "next_cursor": data[-1]["id"] if has_more else None}


def _error(status: int, message: str) -> Reply:
    return status, {"type": "error", "status": status, "message": message}


def _number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None
