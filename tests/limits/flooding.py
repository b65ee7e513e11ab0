"""A loopback server whose answers are too long, too deep or too slow."""

import gzip
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@cache
def _bomb():
    return gzip.compress(bytes(10_000_000)) * 1_000  # 10 GB once inflated


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        route = self.path.partition("?")[0]
        self.send_response_only(200)
        self.send_header("content-type", "application/json")
        if route == "/bomb":
            self.send_header("content-encoding", "gzip")
        self.end_headers()
        with suppress(OSError):  # the client hangs up at its limit
            while route == "/endless":
                self.wfile.write(bytes(65_536))
            while route == "/drip":
                self.wfile.write(b" ")
                time.sleep(0.05)
            self.wfile.write(
                _bomb() if route == "/bomb" else b"[" * 5_000 + b"]" * 5_000 if route == "/deep" else b"{}"
            )


@contextmanager
def flooding_server():
    """Gives its URL. The routes are /endless, /drip, /bomb, /deep and /small."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
