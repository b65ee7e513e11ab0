"""Which failed requests are sent again, and after how long."""

import re
from collections.abc import Callable
from datetime import UTC

from engine.runtime.http import is_repeatable
from engine.runtime.ports import Answer, Call

_PASSING_FAILURES = frozenset({408, 429, 500, 502, 503, 504})  # a broken connection is a 500 too
_FIRST_BACKOFF_MS = 200
_LONGEST_BACKOFF_MS = 10_000
_SECONDS = re.compile(r"[0-9]{1,12}(?:\.[0-9]{1,9})?")


def may_pass(answer: Answer) -> bool:
    return answer.status in _PASSING_FAILURES and answer.veto is None


def is_safe_to_repeat(call: Call, answer: Answer) -> bool:
    assert call.http is not None
    has_key = any(name.lower() == "idempotency-key" and text.strip() for name, text in call.http.headers.items())
    return answer.was_refused or has_key or is_repeatable(call.http.method, call.effect)


def backoff_ms(retry: int, chance: float) -> int:
    """It doubles with each retry. Up to half is added by chance, so that calls which failed together part ways."""
    return round(min(_FIRST_BACKOFF_MS << min(retry - 1, 16), _LONGEST_BACKOFF_MS) * (1 + chance / 2))


def retry_after_ms(answer: Answer, now_ns: Callable[[], int]) -> int | None:
    """What the service asks for. A date is measured against the service's own clock, if it gives that."""
    asked = answer.headers.get("retry-after", "").strip()
    if _SECONDS.fullmatch(asked):
        return round(float(asked) * 1000)
    if (then_s := _moment_s(asked)) is None:
        return None
    now_s = _moment_s(answer.headers.get("date", "")) or now_ns() / 1e9
    return max(0, round((then_s - now_s) * 1000))


def _moment_s(text: str) -> float | None:
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
