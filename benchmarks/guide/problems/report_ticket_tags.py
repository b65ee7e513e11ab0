"""Count support tickets by cleaned tag."""

STATEMENT = """Support wants to see which tags are used most. The body is {"queue": text of letters}.
GET {api}/queues/QUEUE/tickets answers 200 with {"tickets": [{"id": whole number, "tags": text}]}, all at once, or 404
for an unknown queue, in which case answer 404. tags is a comma-separated list typed by hand, and may be absent.
Remove the spaces around each tag, put it in lower case, and ignore empty ones. A tag counts once for each ticket.
Answer 200 with {"tags": [{"tag": text, "tickets": [ticket ids in ascending order]}], "untagged": the number of tickets
left with no tag}. Put the tags with most tickets first, ties from A to Z. An empty queue gives an empty list and 0."""


class Service:
    def answer(self, method, path, query, headers, body):
        queues = {
            "/queues/main/tickets": [
                {"id": 10, "tags": "Refund, late ,REFUND"},
                {"id": 9, "tags": "refund,,Bad Box"},
                {"id": 3, "tags": " , "},
                {"id": 4},
                {"id": 100, "tags": " refund"},
            ],
            "/queues/one/tickets": [{"id": 1, "tags": "VIP"}],
            "/queues/quiet/tickets": [],
        }
        if method == "GET" and path in queues:
            return 200, {"tickets": queues[path]}, {}
        return 404, {"error": "not found"}, {}


def solve(body, cid, http, saved):
    status, data, _ = http("GET", f"/queues/{body['queue']}/tickets")
    if status == 404:
        return 404, {"error": "unknown queue"}
    by_tag, untagged = {}, 0
    for ticket in data["tickets"]:
        tags = {t.strip().lower() for t in ticket.get("tags", "").split(",")} - {""}
        if not tags:
            untagged += 1
        for tag in tags:
            by_tag.setdefault(tag, []).append(ticket["id"])
    order = sorted(by_tag, key=lambda t: (-len(by_tag[t]), t))
    return 200, {"tags": [{"tag": t, "tickets": sorted(by_tag[t])} for t in order], "untagged": untagged}


def check(call, service):
    tags = [{"tag": t, "tickets": i} for t, i in [("refund", [9, 10, 100]), ("bad box", [9]), ("late", [10])]]
    assert call({"queue": "main"}) == (200, {"tags": tags, "untagged": 2})
    assert call({"queue": "one"}) == (200, {"tags": [{"tag": "vip", "tickets": [1]}], "untagged": 0})
    assert call({"queue": "quiet"}) == (200, {"tags": [], "untagged": 0})
    assert call({"queue": "nope"})[0] == 404
