"""Find a due date in working days."""

STATEMENT = """Operations wants due dates. The body is {"start": "YYYY-MM-DD", "days": whole number, at most 60,
"country": two letters}. If start is not a real date or days is negative, answer 400.
GET {api}/holidays?country=COUNTRY answers 200 with {"holidays": ["YYYY-MM-DD"]} for all years, or 404 for an unknown
country, in which case answer 422. Working days are Monday to Friday, except holidays.
The due date is the days-th working day after start; start itself never counts. If days is 0 the due date is start,
whatever day that is. Answer 200 with {"due": "YYYY-MM-DD", "calendar_days": the number of days from start to due}."""


class Service:
    def answer(self, method, path, query, headers, body):
        days = {"GB": ["2024-12-25", "2024-12-26", "2024-12-28", "2025-01-01"], "XX": []}
        if (method, path) == ("GET", "/holidays") and query.get("country") in days:
            return 200, {"holidays": days[query["country"]]}, {}
        return 404, {"error": "not found"}, {}


def solve(body, cid, http, saved):
    from datetime import date, timedelta

    try:
        start = date.fromisoformat(body["start"])
    except ValueError:
        return 400, {"error": "bad date"}
    if body["days"] < 0:
        return 400, {"error": "negative days"}
    status, data, _ = http("GET", "/holidays", {"country": body["country"]})
    if status == 404:
        return 422, {"error": "unknown country"}
    due, left = start, body["days"]
    while left:
        due += timedelta(days=1)
        if due.weekday() < 5 and due.isoformat() not in data["holidays"]:
            left -= 1
    return 200, {"due": due.isoformat(), "calendar_days": (due - start).days}


def check(call, service):
    for start, days, country, due, span in [
        ("2024-12-23", 5, "GB", "2025-01-02", 10),
        ("2024-12-23", 5, "XX", "2024-12-30", 7),
        ("2024-02-28", 2, "GB", "2024-03-01", 2),
        ("2024-06-01", 1, "GB", "2024-06-03", 2),
        ("2024-06-01", 0, "GB", "2024-06-01", 0),
        ("2024-01-01", 60, "XX", "2024-03-25", 84),
    ]:
        assert call({"start": start, "days": days, "country": country}) == (200, {"due": due, "calendar_days": span})
    assert call({"start": "2023-02-29", "days": 1, "country": "GB"})[0] == 400
    assert call({"start": "2024-01-01", "days": -1, "country": "GB"})[0] == 400
    assert call({"start": "2024-01-01", "days": 1, "country": "QQ"})[0] == 422
