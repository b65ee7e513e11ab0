"""Read a cursor feed for each shipment's latest state."""

STATEMENT = """Logistics wants the latest state of each shipment. The body is {"carrier": text}.
GET {api}/events?carrier=CARRIER answers 200 with {"events": [{"shipment": text, "state": text}], "next_cursor": text}.
Events come oldest first. The next page is the same request with the query parameter cursor added, set to next_cursor,
which may hold any characters. next_cursor is absent on the last page only; any page may have no events.
Answer 200 with {"shipments": [{"shipment": text, "state": that of its last event}] in ascending order of shipment,
"events": the number of events read}. If any page answers with a status other than 200, answer 502."""


class Service:
    def answer(self, method, path, query, headers, body):
        if (method, path) != ("GET", "/events"):
            return 404, {"error": "not found"}, {}
        pages = {
            ("fast", None): ([("s2", "packed"), ("s1", "packed")], "a+b/c=="),
            ("fast", "a+b/c=="): ([], "x&y z"),
            ("fast", "x&y z"): ([("s2", "lost"), ("s3", "sent")], "k"),
            ("fast", "k"): ([("s2", "delivered")], None),
            ("idle", None): ([], None),
            ("solo", None): ([("s8", "sent")], None),
            ("down", None): ([("s5", "sent")], "gone"),
        }
        key = query.get("carrier"), query.get("cursor")
        if key not in pages:
            return 500, {"error": "feed failed"}, {}
        rows, cursor = pages[key]
        page = {"events": [{"shipment": s, "state": t} for s, t in rows]}
        return 200, dict(page, next_cursor=cursor) if cursor else page, {}


def solve(body, cid, http, saved):
    query, events = {"carrier": body["carrier"]}, []
    while True:
        status, page, _ = http("GET", "/events", query)
        if status != 200:
            return 502, {"error": "feed failed"}
        events += page["events"]
        if "next_cursor" not in page:
            break
        query["cursor"] = page["next_cursor"]
    latest = {e["shipment"]: e for e in events}
    return 200, {"shipments": [latest[s] for s in sorted(latest)], "events": len(events)}


def check(call, service):
    rows = [{"shipment": s, "state": t} for s, t in [("s1", "packed"), ("s2", "delivered"), ("s3", "sent")]]
    assert call({"carrier": "fast"}) == (200, {"shipments": rows, "events": 5})
    assert call({"carrier": "solo"}) == (200, {"shipments": [{"shipment": "s8", "state": "sent"}], "events": 1})
    assert call({"carrier": "idle"}) == (200, {"shipments": [], "events": 0})
    assert call({"carrier": "down"})[0] == 502
