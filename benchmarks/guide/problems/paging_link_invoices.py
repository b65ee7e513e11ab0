"""Follow Link headers to total unpaid invoices."""

STATEMENT = """Collections wants a customer's unpaid invoices. The body is {"customer": text}.
GET {api}/invoices?customer=CUSTOMER answers 200 with the first page, a JSON list of {"id": text, "cents": whole number,
"paid": true or false}, or 404 for an unknown customer, in which case answer 404. A page may have a Link header with
comma-separated entries in any order, such as <ADDRESS>; rel="prev", <ADDRESS>; rel="next". Addresses are absolute and
cannot be guessed. The next page is at the address marked next; the last page has no such entry.
Answer 200 with {"ids": [the ids of all unpaid invoices, in the service's order], "cents": their sum, 0 if none}."""


class Service:
    def answer(self, method, path, query, headers, body):
        pages = {
            "acme": [
                [("i9", 100, False), ("i2", 50, True)],
                [("i3", 70, True), ("i4", 1, True)],
                [("i5", 250, False), ("i1", 5, False)],
            ],
            "one": [[("i7", 9, False)]],
            "new": [[]],
        }
        customer, marks = query.get("customer"), ["qa", "zx", "kp"]
        mark = query.get("at", "qa")
        if (method, path) != ("GET", "/invoices") or customer not in pages or mark not in marks[: len(pages[customer])]:
            return 404, {"error": "not found"}, {}
        at = marks.index(mark)
        links = [
            f'<{self.url}/invoices?customer={customer}&at={marks[n]}>; rel="{rel}"'
            for n, rel in [(at - 1, "prev"), (at + 1, "next")]
            if 0 <= n < len(pages[customer])
        ]
        rows = [{"id": i, "cents": c, "paid": p} for i, c, p in pages[customer][at]]
        return 200, rows, {"link": ", ".join(links)} if links else {}


def solve(body, cid, http, saved):
    import re

    status, invoices, headers = http("GET", "/invoices", {"customer": body["customer"]})
    if status == 404:
        return 404, {"error": "unknown customer"}
    while link := re.search(r'<([^>]+)>; rel="next"', headers.get("link", "")):
        _, page, headers = http("GET", link[1])
        invoices += page
    unpaid = [i for i in invoices if not i["paid"]]
    return 200, {"ids": [i["id"] for i in unpaid], "cents": sum(i["cents"] for i in unpaid)}


def check(call, service):
    assert call({"customer": "acme"}) == (200, {"ids": ["i9", "i5", "i1"], "cents": 355})
    assert call({"customer": "one"}) == (200, {"ids": ["i7"], "cents": 9})
    assert call({"customer": "new"}) == (200, {"ids": [], "cents": 0})
    assert call({"customer": "who"})[0] == 404
