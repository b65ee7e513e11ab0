"""From each page's answer to the request for the next. It makes no call itself."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from engine.base.errors import Problem, clip
from engine.base.text_forms import plain_form, quoted
from engine.base.values import Value, equal, kind_of
from engine.language.paging import Paging, Spot
from engine.language.paths import Step
from engine.language.plan.call_policy import Policy
from engine.runtime.exchanges.links import next_link, on_same_origin, query_value, with_query_value
from engine.runtime.ports import Answer, Call

WithBody = Callable[[Value], Call]  # the first request, with another body

_COUNTED_FORMS = ("page", "offset")
_SEARCH_DEPTH = 3  # of an answer, for a path to suggest
_LIKE_A_CURSOR = re.compile(r"next|cursor|continu", re.IGNORECASE)


class Pager:
    """Its methods raise Problem where going on, or stopping, could give a wrong list."""

    def __init__(self, paging: Paging, policy: Policy, first: Call, with_body: WithBody) -> None:
        self.items: list[Value] = []
        self.page: list[Value] = []  # the items of the latest page
        self._paging = paging
        self._policy = policy
        self._first = first
        self._with_body = with_body
        self._number = 0  # the page number or the offset that was last asked for
        self._seen: set[str] = set()

    def first_call(self) -> Call:
        """A number, an offset or a cursor that the request already has is where paging starts."""
        given = self._given()
        if self._paging.form not in _COUNTED_FORMS:
            self._seen.add(_url_of(self._first) if given is None else plain_form(given))
            return self._first
        if given is None:
            self._number = self._paging.first
            return self._asking_for(self._number)
        if not re.fullmatch(r"[0-9]{1,18}", plain_form(given)):
            fix = "Pass a whole number, or leave the parameter out."
            raise Problem("bad-request", f"Paging cannot start at {quoted(given)}", fix)
        self._number = int(plain_form(given))
        return self._first

    def take(self, answer: Answer) -> None:
        earlier, self.page = self.page, self._items_in(answer)
        if self._paging.form in _COUNTED_FORMS and self.page and equal(earlier, self.page):
            fix = "Check the parameter's name in pages=. If the service says when it has no more, add while PATH."
            raise _failure("The service repeated the page before", fix)
        self.items += self.page

    def next_call(self, call: Call, answer: Answer) -> Call | None:
        paging, has_more = self._paging, self._has_more(answer)
        if has_more is False:
            return None
        mark = self._mark(answer, has_more)
        if mark in (None, "") or mark is False:
            if has_more and paging.flag:
                message = f"{clip(paging.flag.text)} says that there is more, but nothing says where"
                raise _failure(message, "Check the paths in pages= and items=.")
            return None
        if type(mark) in (dict, list, bool) and not (paging.parameter and paging.parameter.in_body):
            raise _failure(f"The next page is given as {kind_of(mark)}", "Make the path in pages= lead to text.")
        if paging.parameter is None:
            assert call.http is not None
            url = on_same_origin(call.http.url, plain_form(mark))
            self._require_new(url, "The next address")
            return replace(call, http=replace(call.http, url=url))
        if paging.form in _COUNTED_FORMS:
            self._number = mark
        else:
            self._require_new(plain_form(mark), "The cursor")
        return self._asking_for(mark)

    def whole(self, last: Answer) -> Answer:
        """The last page's answer, with every page's items in place of its own."""
        return replace(last, body=_with(last.body, self._policy.items.steps, self.items))

    def overlooked_cursor(self, answer: Answer) -> str | None:
        """A lone page may rightly lack its cursor. But if it has something like one elsewhere, the path is wrong."""
        source = self._paging.source
        if self._paging.form not in ("next", "cursor") or not source or _holds(source, answer):
            return None
        texts = (path for path, value in _fields(answer.body) if type(value) is str and value)
        return next(filter(_LIKE_A_CURSOR.search, texts), None)

    def _items_in(self, answer: Answer) -> list[Value]:
        path = self._policy.items
        if answer.status >= 300:
            raise _failure(f"The answer has status {answer.status}", "For a redirect, add follow_redirects=true.")
        items = path.find(answer.body)
        if type(items) is list:
            return items
        is_left_out = items is None and (self._policy.items_are_optional or (path.steps and path.exists(answer.body)))
        if is_left_out or answer.status == 204 or answer.body == {}:
            return []
        where = f"response.{path.text}" if path.steps else "The answer"
        lists = (found for found, value in _fields(answer.body) if type(value) is list)
        fix = "Say where the list is with items=response.KEY."
        if other := next(lists, None):
            fix = f"Did you mean items={clip(other)}?"
        elif items is None and path.steps:
            fix += " If the service leaves an empty list out, add that path to the Provider's optional[] too."
        raise _failure(f"{clip(where)} is {'missing' if items is None else kind_of(items)}, and no list", fix)

    def _has_more(self, answer: Answer) -> bool | None:
        """None if the answer does not say. A mistyped path thus costs a request, and loses no page."""
        flag = self._paging.flag
        if flag is None or not _holds(flag, answer):
            return None
        value = _at(flag, answer)
        is_set = bool(value) and not (type(value) is str and value.lower() in ("false", "0"))
        return is_set == self._paging.flag_means_more

    def _mark(self, answer: Answer, has_more: bool | None) -> Value:
        """The next page's address, cursor, number or offset, if it has one."""
        form, source = self._paging.form, self._paging.source
        if form == "page":
            return self._number + 1 if self.page or has_more else None
        if form == "offset":
            return self._number + len(self.page) if self.page else None
        if source is None:
            return next_link(answer.header_lines("link"))
        if form != "last":
            return _at(source, answer)
        last_id = source.path.find(self.page[-1]) if self.page and source.path else None
        if self.page and last_id in (None, ""):
            fix = "After pages=last, write the path of the id within an item."
            raise _failure(f"The last item has no {clip(source.text)}", fix)
        return last_id

    def _require_new(self, mark: str, what: str) -> None:
        if mark in self._seen:
            fix = "Check the names in pages=. If the service says when it has no more, add while PATH."
            raise _failure(f"{what} {quoted(mark)} repeats an earlier one", fix)
        self._seen.add(mark)

    def _given(self) -> Value:
        parameter = self._paging.parameter
        if parameter is None:
            return None
        if parameter.in_body:
            return parameter.in_body.find(self._first.body)
        return query_value(_url_of(self._first), parameter.name) or None

    def _asking_for(self, mark: Value) -> Call:
        first, parameter = self._first, self._paging.parameter
        assert parameter is not None and first.http is not None
        if not parameter.in_body:
            url = with_query_value(first.http.url, parameter.name, plain_form(mark))
            return replace(first, http=replace(first.http, url=url))
        is_map = first.body is None or type(first.body) is dict
        call = self._with_body(_with(first.body, parameter.in_body.steps, mark)) if is_map else None
        if call is None or call.http is None or not call.http.content:
            fix = "Name a query parameter in pages=, or send a map with POST."
            raise Problem("bad-request", f"The request has no body that could hold {clip(parameter.name)}", fix)
        return call


def _failure(message: str, fix: str) -> Problem:
    return Problem("paging-failed", message, fix)


def _url_of(call: Call) -> str:
    return call.http.url if call.http else ""


def _at(spot: Spot, answer: Answer) -> Value:
    return spot.path.find(answer.body) if spot.path else answer.headers.get(spot.header)


def _holds(spot: Spot, answer: Answer) -> bool:
    if spot.path is None:
        return spot.header in answer.headers
    return not spot.path.steps or spot.path.exists(answer.body)


def _with(value: Value, steps: tuple[Step, ...], part: Value) -> Value:
    """A copy of `value` that has `part` at this path."""
    if not steps:
        return part
    step, rest = steps[0], steps[1:]
    if type(step) is int:
        items = list(value) if type(value) is list else []
        return [*items[:step], _with(items[step] if step < len(items) else None, rest, part), *items[step + 1 :]]
    fields = value if type(value) is dict else {}
    return {**fields, step: _with(fields.get(step), rest, part)}


def _fields(value: Value, path: str = "response", depth: int = _SEARCH_DEPTH) -> Iterator[tuple[str, Value]]:
    for key, field in value.items() if depth and type(value) is dict else ():
        yield f"{path}.{key}", field
        yield from _fields(field, f"{path}.{key}", depth - 1)
