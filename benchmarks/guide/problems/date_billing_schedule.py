"""List a contract's billing dates across month ends."""

STATEMENT = """Billing wants a contract's invoice dates. The body is {"contract": id of letters and digits, "until":
"YYYY-MM-DD"}. GET {api}/contracts/ID answers 200 with {"start": "YYYY-MM-DD", "every_months": positive whole number,
"end": "YYYY-MM-DD"}, where end is absent for an open-ended contract, or 404 if unknown, in which case answer 404.
The first invoice is on start, and then one follows every every_months months, on the same day of the month as start.
In a month too short for that day it falls on the month's last day; later months go back to the original day.
Answer 200 with {"dates": ["YYYY-MM-DD"]}, oldest first: all invoice dates that are on or before until and also on or
before end, if there is one. The list may be empty."""


class Service:
    def answer(self, method, path, query, headers, body):
        contracts = {
            "/contracts/c1": {"start": "2023-12-31", "every_months": 1},
            "/contracts/c2": {"start": "2024-08-30", "every_months": 3, "end": "2025-05-30"},
            "/contracts/c3": {"start": "2024-02-29", "every_months": 24},
        }
        if method == "GET" and path in contracts:
            return 200, contracts[path], {}
        return 404, {"error": "not found"}, {}


def solve(body, cid, http, saved):
    from calendar import monthrange
    from datetime import date

    status, contract, _ = http("GET", f"/contracts/{body['contract']}")
    if status == 404:
        return 404, {"error": "unknown contract"}
    day = start = date.fromisoformat(contract["start"])
    last = date.fromisoformat(min(body["until"], contract.get("end", body["until"])))
    dates = []
    while day <= last:
        dates.append(day.isoformat())
        year, month = divmod(day.year * 12 + day.month - 1 + contract["every_months"], 12)
        day = date(year, month + 1, min(start.day, monthrange(year, month + 1)[1]))
    return 200, {"dates": dates}


def check(call, service):
    for contract, until, dates in [
        ("c1", "2024-04-30", "2023-12-31 2024-01-31 2024-02-29 2024-03-31 2024-04-30"),
        ("c1", "2023-12-30", ""),
        ("c1", "2024-01-30", "2023-12-31"),
        ("c2", "2030-01-01", "2024-08-30 2024-11-30 2025-02-28 2025-05-30"),
        ("c2", "2024-12-01", "2024-08-30 2024-11-30"),
        ("c3", "2028-03-01", "2024-02-29 2026-02-28 2028-02-29"),
    ]:
        assert call({"contract": contract, "until": until}) == (200, {"dates": dates.split()})
    assert call({"contract": "c9", "until": "2024-01-01"})[0] == 404
