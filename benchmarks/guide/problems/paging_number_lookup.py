"""Search numbered pages and stop at the match."""

STATEMENT = """HR wants to find an employee by email. The body is {"email": text}.
GET {api}/employees?page=N, with N from 1, answers 200 with {"employees": [{"id": whole number, "email": text, "active":
true or false}], "total_pages": whole number, at least 1}. There is no search, and a page past the last answers 400.
Find the first active employee whose email equals the given one, ignoring case. Requests are billed, so on each call
read the pages in order from 1, each once, and none after the one with the match or past the last.
Answer 200 with {"id": the employee's id, "page": the number of the page it was on}, or 404 if there is no match."""


class Service:
    def __init__(self):
        self.log = []
        self.pages = [
            [(1, "ann@example.com", True), (2, "bo@example.com", False)],
            [(3, "Bo@Example.com", True), (4, "bo@example.com", True)],
            [(5, "cy@example.com", False), (6, "di@example.com", True)],
        ]

    def answer(self, method, path, query, headers, body):
        if (method, path) != ("GET", "/employees"):
            return 404, {"error": "not found"}, {}
        page = query.get("page", "1")
        self.log.append(page)
        if not page.isdigit() or not 1 <= int(page) <= len(self.pages):
            return 400, {"error": "no such page"}, {}
        rows = [{"id": i, "email": e, "active": a} for i, e, a in self.pages[int(page) - 1]]
        return 200, {"employees": rows, "total_pages": len(self.pages)}, {}


def solve(body, cid, http, saved):
    page = total = 1
    while page <= total:
        _, data, _ = http("GET", "/employees", {"page": page})
        for employee in data["employees"]:
            if employee["active"] and employee["email"].lower() == body["email"].lower():
                return 200, {"id": employee["id"], "page": page}
        page, total = page + 1, data["total_pages"]
    return 404, {"error": "no such employee"}


def check(call, service):
    for name, found, page in [("ANN", 1, 1), ("bo", 3, 2), ("di", 6, 3)]:
        service.log.clear()
        assert call({"email": name + "@example.com"}) == (200, {"id": found, "page": page})
        assert service.log == ["1", "2", "3"][:page]
    service.log.clear()
    assert call({"email": "cy@example.com"})[0] == 404
    assert service.log == ["1", "2", "3"]
    service.pages = [[]]
    assert call({"email": "ann@example.com"})[0] == 404
