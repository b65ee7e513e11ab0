"""The loopback API that the conformance cases, and other tests, call.

/echo...          the request as JSON           /mirror        the request's body
/status/N         that status                   /slow/MS       200, after a wait
/count/KEY        how often KEY was asked for   /flaky/KEY/N   503 for the first N requests
/text /empty /redirect /badjson                 /api/...       the demo API
"""

import json
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from engine.workspace.adapters.demo_routes import DemoHandler

_TRANSPORT_HEADERS = {
    *("host", "connection", "content-length", "user-agent", "accept-encoding", "accept"),
    *("transfer-encoding", "x-correlation-id"),
}
_FIXED = {
    "text": (200, "<p>héllo</p>".encode(), {"content-type": "text/html; charset=utf-8"}),
    "empty": (204, b"", {}),
    "badjson": (200, b'{"a": ', {"content-type": "application/json"}),
    "redirect": (301, b"moved", {"content-type": "text/plain", "location": "/echo"}),
}


class _Handler(DemoHandler):
    def __init__(self, connection, _address, stub):
        self.stub = stub
        super().__init__(connection, stub.counts)

    def answer(self):
        self.stub.requests.append((self.command, self.path))
        url = urlsplit(self.path)
        steps = url.path.strip("/").split("/")
        if steps[0] == "api":
            return self._respond()
        raw = self.rfile.read(int(self.headers.get("content-length") or 0))
        if steps[0] in _FIXED:
            return self.reply(*_FIXED[steps[0]])
        status, body = self.route(url, steps, raw)
        return self.reply(status, json.dumps(body).encode(), {"content-type": "application/json"})

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def route(self, url, steps, raw):
        try:
            body = json.loads(raw) if raw else None
        except ValueError:
            body = raw.decode(errors="replace")
        match steps:
            case ["echo", *_]:
                headers = {k.lower(): v for k, v in self.headers.items() if k.lower() not in _TRANSPORT_HEADERS}
                query = parse_qs(url.query, keep_blank_values=True)
                seen = {"method": self.command, "path": url.path, "headers": headers, "query": query}
                return 200, seen if body is None else {**seen, "body": body}
            case ["mirror"]:
                return 200, body
            case ["status", code]:
                return int(code), {"code": int(code), "detail": "as asked"}
            case ["slow", ms]:
                time.sleep(int(ms) / 1000)
                return 200, {"waited": int(ms)}
            case ["count", key]:
                return 200, {"count": self.stub.count(key)}
            case ["flaky", key, failures]:
                attempt = self.stub.count(key)
                return 503 if attempt <= int(failures) else 200, {"attempt": attempt}
        return 404, {"status": 404, "message": "Resource not found", "type": "error"}

    def reply(self, status, content, headers):
        self.send_response_only(status)
        for name, value in {**headers, "x-stub": "yes", "content-length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)


class Stub(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []  # (method, path)
        self.counts = Counter()
        self._counting = threading.Lock()

    def count(self, key):
        with self._counting:
            self.counts[key] += 1
            return self.counts[key]

    def handle_error(self, *_):
        """A caller that hangs up at its deadline is expected."""


@contextmanager
def running_stub():
    with Stub() as stub:
        threading.Thread(target=stub.serve_forever, args=[0.02], daemon=True).start()
        yield stub
        stub.shutdown()
