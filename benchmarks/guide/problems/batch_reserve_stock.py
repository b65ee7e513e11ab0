"""Reserve every line of an order or release them all."""

STATEMENT = """The warehouse reserves an order whole or not at all. The body is {"lines": [{"sku": text, "units": whole
number}]}. POST {api}/reservations with {"sku": text, "units": number} answers 201 with {"id": text}, 409 when out of
stock, or 429 when throttled. DELETE {api}/reservations/ID releases a reservation and always answers 200 with {}.
Reserve the lines one at a time in the order given. After a 429 repeat that request once (no wait is needed); the
service never throttles a line twice. If all are reserved, answer 201 with {"reservations": [ids in order]}.
At the first line out of stock, try no later lines, release each reservation made for this order once, newest first, and
answer 409 with {"sku": that line's sku, "released": how many were released}. With no lines, answer 400."""


class Service:
    def __init__(self):
        self.log = []
        self.throttle = {"B", "E"}

    def answer(self, method, path, query, headers, body):
        if method == "DELETE" and path.startswith("/reservations/"):
            self.log.append(path.split("/")[-1])
            return 200, {}, {}
        if (method, path) != ("POST", "/reservations"):
            return 404, {"error": "not found"}, {}
        self.log.append(body["sku"])
        if body["sku"] in self.throttle:
            self.throttle.remove(body["sku"])
            return 429, {"error": "slow down"}, {"retry-after": "0"}
        if body["units"] > 10:
            return 409, {"error": "out of stock"}, {}
        return 201, {"id": f"r-{body['sku']}{body['units']}"}, {}


def solve(body, cid, http, saved):
    if not body["lines"]:
        return 400, {"error": "no lines"}
    ids = []
    for line in body["lines"]:
        status, data, _ = http("POST", "/reservations", body=line)
        if status == 429:
            status, data, _ = http("POST", "/reservations", body=line)
        if status == 409:
            for reservation in reversed(ids):
                http("DELETE", f"/reservations/{reservation}")
            return 409, {"sku": line["sku"], "released": len(ids)}
        ids.append(data["id"])
    return 201, {"reservations": ids}


def check(call, service):
    def ask(**lines):
        service.log.clear()
        return call({"lines": [{"sku": s, "units": u} for s, u in lines.items()]})

    assert ask(B=2, A=1) == (201, {"reservations": ["r-B2", "r-A1"]})
    assert service.log == ["B", "B", "A"]
    status, answer = ask(C=3, D=4, E=11, F=1)
    assert (status, answer["sku"], answer["released"]) == (409, "E", 2)
    assert service.log == ["C", "D", "E", "E", "r-D4", "r-C3"]
    status, answer = ask(G=99, A=1)
    assert (status, answer["sku"], answer["released"], service.log) == (409, "G", 0, ["G"])
    assert ask()[0] == 400 and service.log == []
