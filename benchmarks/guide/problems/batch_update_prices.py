"""Update only the prices that changed."""

STATEMENT = """Merchandising uploads new prices. The body is {"prices": [{"sku": letters and digits, "cents": whole
number}]}, with no sku repeated. If any price is below 1, answer 400 and change nothing.
GET {api}/products/SKU answers 200 with {"cents": current price}, or 404 for an unknown product. PUT {api}/products/SKU
with {"cents": new price} answers 200 when it has changed the price or 409 when the product is locked.
Send exactly one PUT for each known product whose price differs, and none for the others. Answer with {"results":
[{"sku": text, "result": "updated", "unchanged", "missing" or "locked"}]} in the order given. The status is 207 if any
result is missing or locked, and otherwise 200, also for an empty list."""


class Service:
    def __init__(self):
        self.log = []
        self.prices = {"A": 100, "B": 200, "L": 300, "D": 400}

    def answer(self, method, path, query, headers, body):
        sku = path.removeprefix("/products/")
        if method == "PUT":
            self.log.append((sku, (body or {}).get("cents")))
        if sku not in self.prices or method not in ("GET", "PUT"):
            return 404, {"error": "not found"}, {}
        if method == "PUT":
            if sku == "L":
                return 409, {"error": "locked"}, {}
            self.prices[sku] = (body or {}).get("cents")
        return 200, {"cents": self.prices[sku]}, {}


def solve(body, cid, http, saved):
    if any(p["cents"] < 1 for p in body["prices"]):
        return 400, {"error": "prices must be positive"}
    results = []
    for price in body["prices"]:
        path = f"/products/{price['sku']}"
        status, product, _ = http("GET", path)
        if status == 404:
            result = "missing"
        elif product["cents"] == price["cents"]:
            result = "unchanged"
        else:
            status, _, _ = http("PUT", path, body={"cents": price["cents"]})
            result = "updated" if status == 200 else "locked"
        results.append({"sku": price["sku"], "result": result})
    trouble = any(r["result"] in ("missing", "locked") for r in results)
    return 207 if trouble else 200, {"results": results}


def check(call, service):
    def ask(**prices):
        return call({"prices": [{"sku": s, "cents": c} for s, c in prices.items()]})

    def want(**results):
        return {"results": [{"sku": s, "result": r} for s, r in results.items()]}

    assert ask(A=5, B=0)[0] == 400
    assert ask() == (200, want())
    assert service.log == []
    assert ask(L=1, X=5, B=200, A=150) == (207, want(L="locked", X="missing", B="unchanged", A="updated"))
    assert ask(A=150, L=300, D=1) == (200, want(A="unchanged", L="unchanged", D="updated"))
    assert ask(X=9) == (207, want(X="missing"))
    assert sorted(service.log) == [("A", 150), ("D", 1), ("L", 1)]
