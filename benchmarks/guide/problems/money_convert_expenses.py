"""Convert expenses and refunds to euros."""

STATEMENT = """Accounting wants expenses in euros. The body is {"expenses": [{"id": text, "amount": decimal number as
text, negative for a refund, "currency": three capital letters}]}.
GET {api}/rates answers 200 with {"rates": [{"currency": text, "eur": euros for one unit, as text}]}. EUR is not listed;
its rate is 1. Multiply each amount by its rate and round to the cent, half a cent going away from zero.
Answer 200 with {"lines": [{"id": text, "eur": amount}] in the order given, "total": the sum of the rounded lines}.
Amounts are text with exactly two decimals, no thousands separator and a leading minus if negative; no refund is so
small that it rounds to zero. With no expenses the total is "0.00". If any currency has no rate, answer 422 with
{"unknown": [those currencies, each once, from A to Z]}."""


class Service:
    def answer(self, method, path, query, headers, body):
        if (method, path) != ("GET", "/rates"):
            return 404, {"error": "not found"}, {}
        rows = [("USD", "0.9"), ("GBP", "1.15"), ("JPY", "0.00615")]
        return 200, {"rates": [{"currency": c, "eur": r} for c, r in rows]}, {}


def solve(body, cid, http, saved):
    from decimal import ROUND_HALF_UP, Decimal

    rates = {r["currency"]: Decimal(r["eur"]) for r in http("GET", "/rates")[1]["rates"]}
    rates["EUR"] = Decimal(1)
    unknown = sorted({e["currency"] for e in body["expenses"]} - rates.keys())
    if unknown:
        return 422, {"unknown": unknown}
    lines, total = [], Decimal(0)
    for expense in body["expenses"]:
        eur = (Decimal(expense["amount"]) * rates[expense["currency"]]).quantize(Decimal("0.01"), ROUND_HALF_UP)
        lines.append({"id": expense["id"], "eur": str(eur)})
        total += eur
    return 200, {"lines": lines, "total": f"{total:.2f}"}


def check(call, service):
    def ask(*rows):
        return call({"expenses": [{"id": f"e{i}", "amount": a, "currency": c} for i, (a, c) in enumerate(rows)]})

    def want(total, *lines):
        return 200, {"lines": [{"id": f"e{i}", "eur": e} for i, e in enumerate(lines)], "total": total}

    assert ask(("1.10", "GBP"), ("300", "JPY"), ("1200", "EUR")) == want("1203.12", "1.27", "1.85", "1200.00")
    assert ask(("-0.25", "USD")) == want("-0.23", "-0.23")
    assert ask(("10.00", "USD"), ("-4.5", "EUR")) == want("4.50", "9.00", "-4.50")
    assert ask() == want("0.00")
    status, answer = ask(("1", "ZAR"), ("1", "USD"), ("1", "CHF"), ("2", "ZAR"))
    assert status == 422 and answer["unknown"] == ["CHF", "ZAR"]
