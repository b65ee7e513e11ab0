"""The request that a redirect leads to, for a Provider with `follow_redirects=true`."""

from dataclasses import replace
from urllib.parse import urljoin

from engine.base.errors import Problem
from engine.runtime.http import READING_METHODS
from engine.runtime.ports import Answer, HttpRequest
from engine.runtime.responses import is_redirect
from engine.runtime.urls import build_url, split_url

MOST_REDIRECTS = 10

_DOWNGRADE = ("https", "http")

# Any other header may hold a credential, whatever it is called.
_FOR_ANY_ORIGIN = frozenset({"accept", "accept-language", "range", "x-correlation-id", "x-ttl"})


def redirected(request: HttpRequest, answer: Answer) -> HttpRequest | None:
    """None if there is nothing to follow, or following is not safe.

    A write was approved for its own origin, so it is not taken to another; nor does https give way to http.
    """
    if not request.follow_redirects or not is_redirect(answer):
        return None
    url = _target(request.url, answer.headers["location"])
    before, after = split_url(request.url)[0], split_url(url)[0]
    following = replace(request, url=url)
    if request.method != "HEAD" and (answer.status == 303 or (answer.status < 303 and request.method == "POST")):
        headers = {name: text for name, text in request.headers.items() if not name.lower().startswith("content-")}
        following = replace(following, method="GET", headers=headers, content=b"")
    if after == before:
        return following
    if following.method not in READING_METHODS or following.content or (before.scheme, after.scheme) == _DOWNGRADE:
        return None
    headers = {name: text for name, text in following.headers.items() if name.lower() in _FOR_ANY_ORIGIN}
    return replace(following, headers=headers, features=())


def _target(base: str, location: str) -> str:
    try:
        return build_url(urljoin(base, location).replace("{", "%7B"), {}, [])
    except (Problem, ValueError):
        message = f"{split_url(base)[0].authority} redirected to something that is no HTTP address"
        raise Problem("http-failed", message, "Remove follow_redirects to see the redirect.", status=500) from None
