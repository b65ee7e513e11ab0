"""Rank customers by their paid orders."""

STATEMENT = """Sales wants its best customers. The body is {"region": text, "top": whole number}; top is 3 if absent.
If top is below 1, answer 400.
GET {api}/orders?region=REGION answers 200 with {"orders": [{"customer": text, "status": text, "cents": whole
number}]}, all at once; the list is empty for an unknown region. Only orders with status "paid" count.
Answer 200 with {"customers": [{"customer": name, "orders": number of paid orders, "cents": their sum}], "total_cents":
the sum of all paid orders of the region, listed or not}. List at most top customers, highest cents first, ties by name
from A to Z. Customers with no paid order are not listed. With no paid orders the list is empty and the total is 0."""


class Service:
    def answer(self, method, path, query, headers, body):
        if (method, path) != ("GET", "/orders"):
            return 404, {"error": "not found"}, {}
        rows = {
            "north": [
                ("Dune", "paid", 500),
                ("Birch", "paid", 900),
                ("Acme", "paid", 400),
                ("Elm", "open", 9000),
                ("Acme", "paid", 500),
                ("Cove", "paid", 12000),
                ("Dune", "refunded", 7000),
            ],
            "south east": [("Fern", "paid", 75)],
            "west": [("Gale", "open", 10)],
        }.get(query.get("region"), [])
        return 200, {"orders": [{"customer": c, "status": s, "cents": n} for c, s, n in rows]}, {}


def solve(body, cid, http, saved):
    top = body.get("top", 3)
    if top < 1:
        return 400, {"error": "top must be at least 1"}
    _, data, _ = http("GET", "/orders", {"region": body["region"]})
    totals = {}
    for order in data["orders"]:
        if order["status"] == "paid":
            row = totals.setdefault(order["customer"], {"customer": order["customer"], "orders": 0, "cents": 0})
            row["orders"] += 1
            row["cents"] += order["cents"]
    rows = sorted(totals.values(), key=lambda r: (-r["cents"], r["customer"]))
    return 200, {"customers": rows[:top], "total_cents": sum(r["cents"] for r in rows)}


def check(call, service):
    rows = [
        {"customer": c, "orders": o, "cents": n}
        for c, o, n in [("Cove", 1, 12000), ("Acme", 2, 900), ("Birch", 1, 900), ("Dune", 1, 500)]
    ]
    assert call({"region": "north"}) == (200, {"customers": rows[:3], "total_cents": 14300})
    for top in (1, 2, 10):
        assert call({"region": "north", "top": top}) == (200, {"customers": rows[:top], "total_cents": 14300})
    assert call({"region": "south east"}) == (
        200,
        {"customers": [{"customer": "Fern", "orders": 1, "cents": 75}], "total_cents": 75},
    )
    for region in ("west", "moon"):
        assert call({"region": region}) == (200, {"customers": [], "total_cents": 0})
    assert call({"region": "north", "top": 0})[0] == 400
