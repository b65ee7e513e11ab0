"""Send reminders, retrying throttled ones once."""

STATEMENT = """Collections wants reminders sent. The body is {"invoices": [ids as text]}; a repeated id is handled only
once, at its first place. For each, POST {api}/reminders with {"invoice": id}. The service answers 201 with {"ref":
text} when it has sent the reminder, 429 when throttled, or another status of 400 or more when it refuses.
After a 429 try that invoice exactly once more (no wait is needed); never repeat a request otherwise. A failure must not
stop the others. Answer 200 with {"sent": [{"invoice": id, "ref": text}], "failed": [{"invoice": id, "status": the
service's last status, a number}]}, both in the order given. An empty list gives two empty lists."""


class Service:
    def __init__(self):
        self.log = []

    def answer(self, method, path, query, headers, body):
        if (method, path) != ("POST", "/reminders"):
            return 404, {"error": "not found"}, {}
        invoice = (body or {}).get("invoice", "")
        self.log.append(invoice)
        if invoice == "i5" or (invoice in ("i2", "i6") and self.log.count(invoice) == 1):
            return 429, {"error": "slow down"}, {"retry-after": "0"}
        if invoice in ("i3", "i4", "i6"):
            return 500 if invoice == "i4" else 422, {"error": "refused"}, {}
        return 201, {"ref": "r-" + invoice}, {}


def solve(body, cid, http, saved):
    sent, failed = [], []
    for invoice in dict.fromkeys(body["invoices"]):
        status, data, _ = http("POST", "/reminders", body={"invoice": invoice})
        if status == 429:
            status, data, _ = http("POST", "/reminders", body={"invoice": invoice})
        if status == 201:
            sent.append({"invoice": invoice, "ref": data["ref"]})
        else:
            failed.append({"invoice": invoice, "status": status})
    return 200, {"sent": sent, "failed": failed}


def check(call, service):
    assert call({"invoices": []}) == (200, {"sent": [], "failed": []})
    assert service.log == []
    assert call({"invoices": ["i2", "i5", "i1", "i3", "i2", "i4", "i6"]}) == (
        200,
        {
            "sent": [{"invoice": i, "ref": "r-" + i} for i in ("i2", "i1")],
            "failed": [{"invoice": i, "status": s} for i, s in [("i5", 429), ("i3", 422), ("i4", 500), ("i6", 422)]],
        },
    )
    assert sorted(service.log) == ["i1", "i2", "i2", "i3", "i4", "i5", "i5", "i6", "i6"]
    assert call({"invoices": ["i7"]}) == (200, {"sent": [{"invoice": "i7", "ref": "r-i7"}], "failed": []})
