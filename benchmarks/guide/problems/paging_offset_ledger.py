"""Walk a ledger by offset and track its balance."""

STATEMENT = """Treasury wants an account's balance replayed. The body is {"account": text, "opening": whole cents}.
GET {api}/entries?account=ACCOUNT&offset=N&limit=M answers 200 with {"entries": [{"id": text, "kind": "credit" or
"debit", "cents": positive whole number}], "total": the number of entries in the account}. It skips the first N entries
(0 if absent) and gives at most M (100 if absent), but may give fewer than asked even when more remain, though never
none while some remain. An unknown account has no entries.
Starting from opening, apply all entries in the service's order: credits add and debits subtract. Answer 200 with
{"closing": final balance in cents, "lowest": the lowest balance, opening included, "overdrawn": [ids of the entries
after which the balance was below zero, in order]}."""


class Service:
    def answer(self, method, path, query, headers, body):
        if (method, path) != ("GET", "/entries"):
            return 404, {"error": "not found"}, {}
        amounts = {"main": [50, -150, -30, 10, 500, -600, 220, 5], "tiny": [7]}.get(query.get("account"), [])
        rows = [
            {"id": f"e{i + 1}", "kind": "credit" if n > 0 else "debit", "cents": abs(n)} for i, n in enumerate(amounts)
        ]
        offset = int(query.get("offset", 0))
        size = min(int(query.get("limit", 100)), 2 if offset else 3)
        return 200, {"entries": rows[offset : offset + size], "total": len(rows)}, {}


def solve(body, cid, http, saved):
    entries = []
    while True:
        _, page, _ = http("GET", "/entries", {"account": body["account"], "offset": len(entries)})
        entries += page["entries"]
        if len(entries) >= page["total"]:
            break
    balance = lowest = body["opening"]
    overdrawn = []
    for entry in entries:
        balance += entry["cents"] if entry["kind"] == "credit" else -entry["cents"]
        lowest = min(lowest, balance)
        if balance < 0:
            overdrawn.append(entry["id"])
    return 200, {"closing": balance, "lowest": lowest, "overdrawn": overdrawn}


def check(call, service):
    for account, opening, closing, lowest, ids in [
        ("main", 100, 105, -120, ["e3", "e4", "e6"]),
        ("main", 1000, 1005, 780, []),
        ("tiny", 0, 7, 0, []),
        ("tiny", -9, -2, -9, ["e1"]),
        ("none", 40, 40, 40, []),
    ]:
        want = {"closing": closing, "lowest": lowest, "overdrawn": ids}
        assert call({"account": account, "opening": opening}) == (200, want)
