"""A host of remote functions, which reads and writes MessagePack by itself. It echoes, unless it is given a `reply`."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgpack

BYTES = "application/octet-stream"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        event = msgpack.unpackb(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((self.path, {name.lower(): text for name, text in self.headers.items()}, event))
        echo = {"id": "1", "headers": {"from": "afar"}, "body": event.get("body")}
        status, content_type, content = self.server.reply or (200, BYTES, msgpack.packb(echo))
        self.send_response_only(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def running_remote_host():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.seen, server.reply, server.url = [], None, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
