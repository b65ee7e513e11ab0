"""Split a bill by headcount without losing a cent."""

STATEMENT = """Finance splits a site's bill among its departments. The body is {"site": text, "cents": whole number, not
negative}. GET {api}/departments?site=SITE answers 200 with {"departments": [{"name": text, "headcount": whole
number}]}; names are unique, and the list is empty for an unknown site.
A department's exact share is in proportion to its headcount. Each gets its exact share rounded down to a whole cent.
The cents left over go, one each, to the departments that lost the largest fraction of a cent, ties by name from A to Z.
Answer 200 with {"shares": [{"name": text, "cents": whole number}]} for every department, even with 0 cents, in the
service's order. If there are no departments or the total headcount is 0, answer 422."""


class Service:
    def answer(self, method, path, query, headers, body):
        if (method, path) != ("GET", "/departments"):
            return 404, {"error": "not found"}, {}
        rows = {
            "hq": [("Sales", 2), ("Admin", 2), ("Legal", 2)],
            "lab": [("Ops", 4), ("Art", 0), ("Qa", 1), ("Hr", 2)],
            "hut": [("Ops", 9)],
            "shut": [("Ops", 0)],
        }.get(query.get("site"), [])
        return 200, {"departments": [{"name": n, "headcount": h} for n, h in rows]}, {}


def solve(body, cid, http, saved):
    departments = http("GET", "/departments", {"site": body["site"]})[1]["departments"]
    heads = sum(d["headcount"] for d in departments)
    if heads == 0:
        return 422, {"error": "nobody to charge"}
    shares, lost = {}, {}
    for d in departments:
        shares[d["name"]], lost[d["name"]] = divmod(body["cents"] * d["headcount"], heads)
    left = body["cents"] - sum(shares.values())
    for name in sorted(lost, key=lambda n: (-lost[n], n))[:left]:
        shares[name] += 1
    return 200, {"shares": [{"name": n, "cents": c} for n, c in shares.items()]}


def check(call, service):
    for site, cents, want in [
        ("hq", 100, {"Sales": 33, "Admin": 34, "Legal": 33}),
        ("hq", 2, {"Sales": 0, "Admin": 1, "Legal": 1}),
        ("hq", 0, {"Sales": 0, "Admin": 0, "Legal": 0}),
        ("lab", 1000, {"Ops": 571, "Art": 0, "Qa": 143, "Hr": 286}),
        ("hut", 777, {"Ops": 777}),
    ]:
        shares = [{"name": n, "cents": c} for n, c in want.items()]
        assert call({"site": site, "cents": cents}) == (200, {"shares": shares})
    assert call({"site": "shut", "cents": 5})[0] == 422
    assert call({"site": "none", "cents": 5})[0] == 422
