"""Join products with stock to list what to reorder."""

STATEMENT = """Purchasing wants a reorder list. The body is {"supplier": text}.
GET {api}/products answers 200 with {"products": [{"sku": text, "supplier": text, "minimum": whole number}]}.
GET {api}/stock answers 200 with {"stock": [{"sku": text, "warehouse": text, "units": whole number}]}. Neither is paged
or takes filters. A product's units on hand are the sum of its stock rows, 0 if it has none.
Answer 200 with {"items": [{"sku": text, "on_hand": number, "short": minimum less on_hand}]} for the supplier's
products (exact name) whose units on hand are strictly below the minimum, largest short first, ties by ascending sku.
The list may be empty. If the supplier has no products at all, answer 404."""


class Service:
    def answer(self, method, path, query, headers, body):
        if (method, path) == ("GET", "/products"):
            rows = [
                ("D", "Acme", 10),
                ("A", "Acme", 5),
                ("B", "Acme", 8),
                ("C", "Acme", 40),
                ("E", "Bolt", 2),
                ("F", "Cog", 3),
            ]
            return 200, {"products": [{"sku": k, "supplier": s, "minimum": m} for k, s, m in rows]}, {}
        if (method, path) == ("GET", "/stock"):
            rows = [
                ("D", "w1", 2),
                ("B", "w1", 4),
                ("D", "w2", 3),
                ("B", "w2", 4),
                ("C", "w1", 9),
                ("E", "w1", 7),
                ("F", "w2", 2),
                ("X", "w1", 1),
            ]
            return 200, {"stock": [{"sku": k, "warehouse": w, "units": u} for k, w, u in rows]}, {}
        return 404, {"error": "not found"}, {}


def solve(body, cid, http, saved):
    products = [p for p in http("GET", "/products")[1]["products"] if p["supplier"] == body["supplier"]]
    if not products:
        return 404, {"error": "unknown supplier"}
    stock = http("GET", "/stock")[1]["stock"]
    items = []
    for product in products:
        on_hand = sum(s["units"] for s in stock if s["sku"] == product["sku"])
        if on_hand < product["minimum"]:
            items.append({"sku": product["sku"], "on_hand": on_hand, "short": product["minimum"] - on_hand})
    return 200, {"items": sorted(items, key=lambda i: (-i["short"], i["sku"]))}


def check(call, service):
    items = [{"sku": k, "on_hand": h, "short": s} for k, h, s in [("C", 9, 31), ("A", 0, 5), ("D", 5, 5)]]
    assert call({"supplier": "Acme"}) == (200, {"items": items})
    assert call({"supplier": "Bolt"}) == (200, {"items": []})
    assert call({"supplier": "Cog"}) == (200, {"items": [{"sku": "F", "on_hand": 2, "short": 1}]})
    assert call({"supplier": "Nobody"})[0] == 404
