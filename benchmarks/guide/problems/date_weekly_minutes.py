"""Total shift minutes by week across time zones."""

from datetime import UTC

STATEMENT = """Payroll wants minutes worked each week. The body is {"employee": text}.
GET {api}/shifts?employee=EMPLOYEE answers 200 with {"shifts": [{"start": time, "end": time}]}, in no particular order
and possibly empty. Times look like 2024-03-04T09:00:00+01:00 or 2024-03-04T08:00:00Z, always with 00 seconds. The two
ends of a shift may have different offsets. A shift with no end is still open: count it under open and nowhere else.
A shift's elapsed minutes belong wholly to the week (Monday to Sunday) in which it starts in UTC.
Answer 200 with {"weeks": [{"monday": "YYYY-MM-DD", "minutes": whole number}], "open": number of open shifts}. List only
weeks in which a finished shift starts, oldest first."""


class Service:
    def answer(self, method, path, query, headers, body):
        if (method, path) != ("GET", "/shifts"):
            return 404, {"error": "not found"}, {}
        shifts = {
            "ann": [
                {"start": "2025-01-01T09:00:00Z", "end": "2025-01-01T17:30:00Z"},
                {"start": "2024-04-01T00:30:00+02:00", "end": "2024-04-01T04:00:00+02:00"},
                {"start": "2024-03-30T22:00:00+01:00", "end": "2024-03-31T06:00:00+02:00"},
                {"start": "2024-12-29T20:00:00-05:00", "end": "2024-12-30T02:15:00Z"},
                {"start": "2025-02-03T09:00:00Z"},
            ],
            "bo": [{"start": "2024-02-29T08:00:00+05:30", "end": "2024-03-01T08:00:00Z"}],
        }
        return 200, {"shifts": shifts.get(query.get("employee"), [])}, {}


def solve(body, cid, http, saved):
    from datetime import datetime, timedelta

    weeks, still_open = {}, 0
    for shift in http("GET", "/shifts", {"employee": body["employee"]})[1]["shifts"]:
        if "end" not in shift:
            still_open += 1
            continue
        start = datetime.fromisoformat(shift["start"]).astimezone(UTC)
        minutes = (datetime.fromisoformat(shift["end"]) - start) // timedelta(minutes=1)
        monday = (start.date() - timedelta(days=start.weekday())).isoformat()
        weeks[monday] = weeks.get(monday, 0) + minutes
    return 200, {"weeks": [{"monday": d, "minutes": m} for d, m in sorted(weeks.items())], "open": still_open}


def check(call, service):
    weeks = [{"monday": "2024-03-25", "minutes": 630}, {"monday": "2024-12-30", "minutes": 585}]
    assert call({"employee": "ann"}) == (200, {"weeks": weeks, "open": 1})
    assert call({"employee": "bo"}) == (200, {"weeks": [{"monday": "2024-02-26", "minutes": 1770}], "open": 0})
    assert call({"employee": "cy"}) == (200, {"weeks": [], "open": 0})
