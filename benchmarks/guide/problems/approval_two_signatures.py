"""Send a transfer after two different people sign."""

STATEMENT = """A supplier transfer needs two signatures. All calls about one transfer carry the same x-correlation-id
header. The request, sent once, is {"action": "request", "by": person, "supplier": text, "cents": whole number}; answer
202 with {"state": "pending", "signed": []}.
Later calls are {"action": "sign", "by": person}. With no request, answer 404. If the transfer is already paid, answer
409, whoever signs. Otherwise, if the signer is the requester, answer 403 and keep waiting. The first signature answers
202 with {"state": "pending", "signed": [that person]}; the same person signing again gets the same answer. When a
second person signs, pay and answer 200 with {"state": "paid", "signed": [both, in signing order], "transfer": its id}.
To pay, POST {api}/transfers with {"supplier": text, "cents": number}, which answers 201 with {"id": text}. Every such
request moves money, so it must be sent only once for a transfer."""


class Service:
    def __init__(self):
        self.log = []

    def answer(self, method, path, query, headers, body):
        if (method, path) != ("POST", "/transfers"):
            return 404, {"error": "not found"}, {}
        self.log.append(body)
        return 201, {"id": f"t{len(self.log)}"}, {}


def solve(body, cid, http, saved):
    if body["action"] == "request":
        saved[cid] = dict(body, signed=[])
        return 202, {"state": "pending", "signed": []}
    request = saved.get(cid)
    if request is None:
        return 404, {"error": "no such transfer"}
    signed = request["signed"]
    if len(signed) == 2:
        return 409, {"error": "already paid"}
    if body["by"] == request["by"]:
        return 403, {"error": "cannot sign your own request"}
    if body["by"] not in signed:
        signed.append(body["by"])
    if len(signed) < 2:
        return 202, {"state": "pending", "signed": signed}
    _, transfer, _ = http("POST", "/transfers", body={"supplier": request["supplier"], "cents": request["cents"]})
    return 200, {"state": "paid", "signed": signed, "transfer": transfer["id"]}


def check(call, service):
    def sign(by, cid):
        return call({"action": "sign", "by": by}, cid)

    for cid, supplier, cents in [("s1", "Acme", 70000), ("s2", "Bolt", 15)]:
        request = {"action": "request", "by": "ann", "supplier": supplier, "cents": cents}
        assert call(request, cid) == (202, {"state": "pending", "signed": []})
    assert sign("ann", "s1")[0] == 403
    for _ in range(2):
        assert sign("zed", "s1") == (202, {"state": "pending", "signed": ["zed"]})
    assert sign("bo", "s2") == (202, {"state": "pending", "signed": ["bo"]})
    assert sign("ann", "s1")[0] == 403
    assert service.log == []
    assert sign("bo", "s1") == (200, {"state": "paid", "signed": ["zed", "bo"], "transfer": "t1"})
    assert [sign(by, "s1")[0] for by in ("cy", "bo", "ann")] == [409] * 3
    assert sign("bo", "s3")[0] == 404
    assert service.log == [{"supplier": "Acme", "cents": 70000}]
