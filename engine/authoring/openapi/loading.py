"""Reading a description from the workspace or the network, under the rules that graphs are under."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import urljoin

from engine.authoring.openapi.description import Description, parse_description
from engine.authoring.openapi.texts import one_line
from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.threads import DaemonThreads
from engine.runtime.http import build_request
from engine.runtime.ports import Call, Ports

_MOST_REDIRECTS = 5
_ACCEPT = "application/json, application/yaml, */*;q=0.5"
_THREADS = DaemonThreads()


async def load_description(source: str, ports: Ports, limits: Limits) -> Description:
    """It is parsed on another thread, so that a large one does not hold up other calls."""
    source = source.strip()
    if "://" in source:
        raw, url = await _fetch(source, ports)
        return await _THREADS.run(lambda: parse_description(raw, _shown(url), url, limits))
    return await _THREADS.run(lambda: parse_description(_read(source, ports), clip(Path(source).name), None, limits))


def _read(path: str, ports: Ports) -> bytes:
    raw = ports.read_file(path)
    if raw is None:
        fix = "Give a path relative to the workspace, or a URL that starts with http:// or https://."
        raise Problem("unknown-file", f"There is no file '{clip(path)}'", fix)
    return raw


async def _fetch(url: str, ports: Ports) -> tuple[bytes, str]:
    """The content, and the URL that gave it. Each redirect is a new call, which the network policy judges afresh."""
    for _ in range(_MOST_REDIRECTS + 1):
        request = build_request(
            method="GET", url=url, path_parameters={}, query=[], headers={"accept": _ACCEPT}, body=None, cid=None
        )
        answer = await ports.call(Call("http", "import_openapi", "import_openapi", http=replace(request, raw=True)))
        if type(answer.body) is not bytes:  # the client's own failure, which carries its fix
            raise Problem("fetch-failed", f"{_shown(url)} cannot be read. {answer.body}")
        if answer.status < 300:
            return answer.body, url
        if answer.failed or "location" not in answer.headers:
            fix = "Check the address. If it needs signing in, save the description in the workspace and give its path."
            raise Problem("fetch-failed", f"{_shown(url)} answered with status {answer.status}", fix)
        try:
            url = urljoin(url, answer.headers["location"])
        except ValueError:
            break
    raise Problem("fetch-failed", f"The redirects from {_shown(url)} lead nowhere", "Give the final address.")


def _shown(url: str) -> str:
    return one_line(url.partition("?")[0], 200)  # a query may hold a token
