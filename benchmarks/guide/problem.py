"""One problem of the trial: its statement, its loopback service, its hidden checks and its solution in Python."""

import inspect
import json
import threading
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

Solution = Callable[[Any, str], tuple[int, Any]]  # from a body and a correlation id to a status and a body

NAMES = sorted(path.stem for path in Path(__file__).with_name("problems").glob("[a-z]*.py"))


class Problem:
    def __init__(self, name: str) -> None:
        self.name = name
        self._module = import_module(f"{__package__}.problems.{name}")
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.service = self._fresh_service()
        threading.Thread(target=self._http.serve_forever, daemon=True).start()

    @property
    def statement(self) -> str:
        return str(self._module.STATEMENT).replace("{api}", self.url)

    @property
    def python_lines(self) -> int:
        return count_lines(inspect.getsource(self._module.solve))

    def failure(self, solution: Solution) -> str | None:
        """Why the solution fails the hidden checks, if it does. They get a service that the author has not touched."""
        played, self.service = self.service, self._fresh_service()
        last: list[Any] = []

        def call(body: Any, cid: str | None = None) -> tuple[int, Any]:
            last[:] = body, solution(body, cid or uuid.uuid4().hex)
            answer: tuple[int, Any] = last[1]
            return answer

        try:
            self._module.check(call, self.service)
        except (AssertionError, LookupError, TypeError) as error:
            return f"{type(error).__name__} after {json.dumps(last, default=str)[:600]}"
        finally:
            self.service = played
        return None

    def _fresh_service(self) -> Any:
        service = self._module.Service()
        service.url = self.url
        return service

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        problem = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self) -> None:
                url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
                query = dict(parse_qsl(url.query, keep_blank_values=True))
                headers = {name.lower(): text for name, text in self.headers.items()}
                with problem._lock:
                    body = json.loads(sent) if sent else None
                    status, answer, extra = problem.service.answer(
                        self.command, unquote(url.path), query, headers, body
                    )
                content = b"" if answer is None else json.dumps(answer).encode()
                self.send_response_only(status)
                for name, text in {"content-type": "application/json", "content-length": len(content), **extra}.items():
                    self.send_header(name, str(text))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

        return Handler


def count_lines(source: str) -> int:
    """Those that are neither blank nor comments."""
    return sum(bool(line.strip()) and not line.lstrip().startswith("#") for line in source.splitlines())
