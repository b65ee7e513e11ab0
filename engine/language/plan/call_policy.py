"""How calls are made: a Provider's `pages`, `items`, `retries`, `rate` and `cache`, and a calling node's `settle`.

These are everyday words, and a graph may hold them as its own data. So one that the graph reads, or whose value is
plainly not ours, stays data and does nothing.
"""

import re
from collections.abc import Callable, Container
from difflib import get_close_matches
from typing import NamedTuple, TypeVar

from engine.base.errors import Problem, clip
from engine.language.paging import BAD_PAGES, FORMS, Paging, parse_body_path, parse_pages
from engine.language.paths import Path, path_of
from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan

T = TypeVar("T")

PROVIDER_KEYS = ("pages", "items", "retries", "rate", "cache")
SETTLE = "settle"
IDLE_POLICY = "idle-call-property"

_RATE = re.compile(r"([0-9]{1,6}) */ *([0-9]{0,4}) *(s|sec|second|m|min|minute|h|hour)s?")
_UNIT_MS = {"s": 1_000, "m": 60_000, "h": 3_600_000}


class Rate(NamedTuple):
    requests: int
    period_ms: int


class Remark(NamedTuple):
    """Why a line does not do what it seems to say."""

    entry: Entry
    problem: Problem  # with the code BAD_PAGES, it fails the fetcher
    is_read: bool = False  # the graph reads it as data, so all may be well


class Policy(NamedTuple):
    pages: Paging | None = None
    items: Path = path_of()
    items_are_optional: bool = False  # the service leaves the list out when it is empty
    retries: int = 0
    rate: Rate | None = None
    is_cached: bool = True
    settles: bool = False
    remarks: tuple[Remark, ...] = ()


_PLAIN = Policy()


def has_policy(keys: Container[str]) -> bool:
    return SETTLE in keys or any(key in keys for key in PROVIDER_KEYS)


def policy_of(plan: NodePlan, graph_plan: GraphPlan) -> Policy:
    """Of a Provider or a calling node."""
    if not has_policy(plan.by_key):
        return _PLAIN
    remarks: list[Remark] = []

    def acted_on(key: str, parse: Callable[[str], T], default: T) -> T:
        for entry in plan.lines(key):
            if (plan.alias, key) in graph_plan.read_heads:
                message = f"The graph reads {plan.alias}.{key}, so {key} is plain data and does nothing else"
                fix = f"For {key}= to act, keep the data in a property of another name."
                remarks.append(Remark(entry, Problem(IDLE_POLICY, message, fix), is_read=True))
                continue
            try:
                return parse(entry.text.strip())
            except Problem as problem:
                remarks.append(Remark(entry, problem))
        return default

    pages = acted_on("pages", _pages, None)
    items = acted_on("items", parse_body_path, path_of()) if pages else path_of()
    if "items" in plan.by_key and "pages" not in plan.by_key:
        acted_on("items", _items_without_pages, None)
    retries = acted_on("retries", _retries, 0)
    if retries > plan.limits.retries:
        excess = plan.limits.exceeded("retries", f"Only {plan.limits.retries} of these retries are made")
        remarks.append(Remark(plan.lines("retries")[0], Problem(IDLE_POLICY, excess.message, excess.fix)))
    return Policy(
        pages,
        items,
        any(entry.text.strip() == plan.text("items") for entry in plan.lines("optional")),
        min(retries, plan.limits.retries),
        acted_on("rate", _rate, None),
        acted_on("cache", lambda text: _flag("cache", text, "false"), True),
        acted_on(SETTLE, lambda text: _settle(text, plan), False),
        tuple(remarks),
    )


def _pages(text: str) -> Paging:
    """A line that was surely meant as paging must fail, or the first page would pass for the whole list."""
    try:
        return parse_pages(text)
    except Problem as problem:
        word = text.lower().partition(" ")[0]
        if "->" in text or "response." in text or get_close_matches(word, FORMS, cutoff=0.8):
            raise
        raise Problem(IDLE_POLICY, f"{problem.message}, so only the first page is fetched", problem.fix) from None


def _items_without_pages(text: str) -> None:
    raise Problem(IDLE_POLICY, "items does nothing without pages", "Add a line such as pages=link. See help paging.")


def _retries(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise _not_ours("retries", text, "Write a whole number, as in retries=3.")
    return int(text)


def _rate(text: str) -> Rate:
    match = _RATE.fullmatch(text)
    if not match or not int(match[1]) or not int(match[2] or 1) or text.endswith("ms"):
        raise _not_ours("rate", text, "Write it like rate=20/s, rate=100/m, rate=5000/h or rate=50/10s.")
    return Rate(int(match[1]), int(match[2] or 1) * _UNIT_MS[match[3][0]])


def _settle(text: str, plan: NodePlan) -> bool:
    settles = _flag(SETTLE, text, "true")
    if settles and plan.is_async:
        fix = "Remove settle, or remove async=true to wait for the outcomes."
        raise Problem(IDLE_POLICY, "settle does nothing with async=true, which waits for no outcome", fix)
    if settles and not plan.iterates:
        fix = "Add for_each[]=LIST -> model.KEY. To let a single call fail, use exception=HANDLER."
        raise Problem(IDLE_POLICY, "settle does nothing without for_each[]", fix)
    return settles


def _flag(key: str, text: str, usual: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise _not_ours(key, text, f"Write {key}={usual}, or remove it.")
    return text.lower() == "true"


def _not_ours(key: str, text: str, fix: str) -> Problem:
    return Problem(IDLE_POLICY, f"{key} cannot be '{clip(text)}', so it is plain data and does nothing", fix)


def is_fatal(remark: Remark) -> bool:
    return remark.problem.code == BAD_PAGES
