"""A loopback service that workflows write to. Its log is the truth about what was done, and how often."""

import json
import threading
from collections import defaultdict, deque
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WAIT_S = 60


class Hold:
    """The write takes effect, and its answer waits until it is released."""

    def __init__(self):
        self.arrived, self.released = threading.Event(), threading.Event()

    def wait(self):
        assert self.arrived.wait(WAIT_S)


class Shop(ThreadingHTTPServer):
    """`POST /NAME` is the write NAME. With 4xx or 503 it has no effect; with any other status it has."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []  # (name, body, idempotency key)
        self.done = []  # (name, body) of each that took effect
        self.lock = threading.Lock()
        self._plans = defaultdict(deque)
        self._receipts = {}
        self._holds = []

    def will(self, name, *behaviours):
        """How its next requests go: a status, or a Hold."""
        self._plans[name].extend(behaviours)

    def hold(self, name):
        self._holds.append(hold := Hold())
        self.will(name, hold)
        return hold

    def names(self):
        return [name for name, _ in self.done]

    def behaviour(self, name, body):
        return self._plans[name].popleft() if self._plans[name] else 200

    def take(self, name, body, key):
        with self.lock:
            self.requests.append((name, body, key))
            behaviour = self.behaviour(name, body)
            if type(behaviour) is int and (400 <= behaviour < 500 or behaviour == 503):
                return behaviour, {"message": "refused"}
            if key is None or key not in self._receipts:
                self.done.append((name, body))
                self._receipts[key] = {"receipt": f"{name}-{len(self.done)}", "got": body}
            receipt = self._receipts[key]
        if isinstance(behaviour, Hold):
            behaviour.arrived.set()
            behaviour.released.wait(WAIT_S)
            return 200, receipt
        return behaviour, receipt


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        if len(content := self.rfile.read(length)) < length:
            return  # the sender died
        status, answer = self.server.take(self.path[1:], json.loads(content or "{}"), self.headers["idempotency-key"])
        with suppress(OSError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    def do_PUT(self):
        self.do_POST()

    def do_PATCH(self):
        self.do_POST()

    def date_time_string(self, timestamp=None):
        """Fixed, so that two answers can be compared whole."""
        return super().date_time_string(0)

    def log_message(self, *_):
        pass


@contextmanager
def running(shop):
    with shop:
        threading.Thread(target=shop.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield shop
        finally:
            for hold in shop._holds:
                hold.released.set()
            shop.shutdown()
