"""Pay small claims at once and large ones after a decision."""

STATEMENT = """Staff claim expenses. All calls about one claim carry the same x-correlation-id header.
The claim, sent once, is {"action": "submit", "employee": text, "cents": positive whole number}. Up to and including
5000 cents, pay it at once and answer 200 with {"state": "paid", "payment": the payment's id}. Above that, pay nothing
yet and answer 202 with {"state": "pending"}.
A manager later sends {"action": "approve"} or {"action": "reject"}. Approving pays the claim and answers as above;
rejecting answers 200 with {"state": "rejected"}. A decision on a claim already paid or rejected answers 409 and changes
nothing. A decision with no claim answers 404.
To pay, POST {api}/payments with {"employee": text, "cents": number}, which answers 201 with {"id": text}. Every such
request moves money, so a claim must never be paid twice."""


class Service:
    def __init__(self):
        self.log = []

    def answer(self, method, path, query, headers, body):
        if (method, path) != ("POST", "/payments"):
            return 404, {"error": "not found"}, {}
        self.log.append(body)
        return 201, {"id": f"p{len(self.log)}"}, {}


def solve(body, cid, http, saved):
    if body["action"] == "submit":
        saved[cid] = {"open": True, "payment": {"employee": body["employee"], "cents": body["cents"]}}
        if body["cents"] > 5000:
            return 202, {"state": "pending"}
    claim = saved.get(cid)
    if claim is None:
        return 404, {"error": "no such claim"}
    if not claim["open"]:
        return 409, {"error": "already decided"}
    claim["open"] = False
    if body["action"] == "reject":
        return 200, {"state": "rejected"}
    _, payment, _ = http("POST", "/payments", body=claim["payment"])
    return 200, {"state": "paid", "payment": payment["id"]}


def check(call, service):
    approve, reject = {"action": "approve"}, {"action": "reject"}
    assert call({"action": "submit", "employee": "ann", "cents": 5000}, "e1") == (
        200,
        {"state": "paid", "payment": "p1"},
    )
    assert call({"action": "submit", "employee": "bo", "cents": 5001}, "e2") == (202, {"state": "pending"})
    assert call({"action": "submit", "employee": "cy", "cents": 9000}, "e3") == (202, {"state": "pending"})
    assert len(service.log) == 1
    assert call(reject, "e3") == (200, {"state": "rejected"})
    assert call(approve, "e2") == (200, {"state": "paid", "payment": "p2"})
    for decision, cid in [(approve, "e1"), (approve, "e2"), (reject, "e2"), (approve, "e3")]:
        assert call(decision, cid)[0] == 409
    assert call(approve, "e4")[0] == 404
    assert service.log == [{"employee": "ann", "cents": 5000}, {"employee": "bo", "cents": 5001}]
