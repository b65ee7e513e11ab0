"""Refund an order once, for the amount a supervisor approves."""

STATEMENT = """Refunds need a supervisor. All calls about one refund carry the same x-correlation-id header.
The request, sent once, is {"action": "request", "order": letters and digits}. GET {api}/orders/ORDER answers 200 with
{"paid_cents": whole number}, or 404, in which case answer 404 and open no request. Otherwise answer 202 with {"state":
"pending", "max_cents": paid_cents}.
The supervisor later sends {"action": "approve", "cents": whole number}; absent cents means max_cents. With no request,
answer 404. If cents is below 1 or above max_cents, answer 422 and keep waiting. Otherwise POST {api}/refunds with
{"order": text, "cents": number}. It answers 201 with {"id": text}, having moved the money, or 503, having moved none.
On 503 do not retry: answer 502 and keep waiting, so that the supervisor can approve again. On 201 answer 200 with
{"state": "refunded", "refund": the id, "cents": the amount}. From then on every approval, whatever its cents, gets that
same answer and moves no money."""


class Service:
    def __init__(self):
        self.log = []
        self.down = False

    def answer(self, method, path, query, headers, body):
        orders = {"/orders/o1": 8000, "/orders/o2": 1250}
        if method == "GET" and path in orders:
            return 200, {"paid_cents": orders[path]}, {}
        if (method, path) != ("POST", "/refunds"):
            return 404, {"error": "not found"}, {}
        if self.down:
            self.down = False
            return 503, {"error": "unavailable"}, {}
        self.log.append(body)
        return 201, {"id": f"r{len(self.log)}"}, {}


def solve(body, cid, http, saved):
    if body["action"] == "request":
        status, order, _ = http("GET", f"/orders/{body['order']}")
        if status == 404:
            return 404, {"error": "unknown order"}
        saved[cid] = {"order": body["order"], "max": order["paid_cents"]}
        return 202, {"state": "pending", "max_cents": order["paid_cents"]}
    request = saved.get(cid)
    if request is None:
        return 404, {"error": "no such request"}
    if "answer" not in request:
        cents = body.get("cents", request["max"])
        if not 1 <= cents <= request["max"]:
            return 422, {"error": "amount out of range"}
        status, refund, _ = http("POST", "/refunds", body={"order": request["order"], "cents": cents})
        if status != 201:
            return 502, {"error": "refund failed"}
        request["answer"] = {"state": "refunded", "refund": refund["id"], "cents": cents}
    return 200, request["answer"]


def check(call, service):
    def approve(cid, **fields):
        return call(dict(fields, action="approve"), cid)

    assert call({"action": "request", "order": "o1"}, "f1") == (202, {"state": "pending", "max_cents": 8000})
    assert call({"action": "request", "order": "o2"}, "f2") == (202, {"state": "pending", "max_cents": 1250})
    assert call({"action": "request", "order": "o9"}, "f3")[0] == 404
    assert approve("f3")[0] == 404
    assert [approve("f1", cents=c)[0] for c in (0, 8001)] == [422, 422]
    service.down = True
    assert approve("f1", cents=4000)[0] == 502
    assert service.log == []
    for cents in (3000, 3000, 99999):
        assert approve("f1", cents=cents) == (200, {"state": "refunded", "refund": "r1", "cents": 3000})
    assert approve("f2") == (200, {"state": "refunded", "refund": "r2", "cents": 1250})
    assert service.log == [{"order": "o1", "cents": 3000}, {"order": "o2", "cents": 1250}]
