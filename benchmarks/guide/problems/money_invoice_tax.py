"""Total an invoice with tax rounded on each line."""

STATEMENT = """Billing wants invoice totals. The body is {"country": two letters, "lines": [{"price": text with two
decimals, not negative, "quantity": positive whole number, "category": text}]}.
GET {api}/tax-rates/COUNTRY answers 200 with {"rates": {category: percentage as text, such as "5.5"}}, or 404 for an
unknown country, in which case answer 422. A category missing from rates takes the rate of "standard", always present.
A line's net is price times quantity. Its tax is that net times the percentage, rounded to the cent, half a cent going
up. Answer 200 with {"net": sum of nets, "tax": sum of rounded line taxes, "gross": net plus tax}, each as text with
exactly two decimals and no thousands separator. With no lines all three are "0.00"."""


class Service:
    def answer(self, method, path, query, headers, body):
        rates = {
            "/tax-rates/FR": {"standard": "20", "food": "5.5", "medical": "0"},
            "/tax-rates/AU": {"standard": "10"},
        }
        if method == "GET" and path in rates:
            return 200, {"rates": rates[path]}, {}
        return 404, {"error": "not found"}, {}


def solve(body, cid, http, saved):
    from decimal import ROUND_HALF_UP, Decimal

    status, data, _ = http("GET", f"/tax-rates/{body['country']}")
    if status == 404:
        return 422, {"error": "unknown country"}
    net = tax = Decimal(0)
    for line in body["lines"]:
        amount = Decimal(line["price"]) * line["quantity"]
        rate = Decimal(data["rates"].get(line["category"], data["rates"]["standard"]))
        net += amount
        tax += (amount * rate / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    return 200, {"net": f"{net:.2f}", "tax": f"{tax:.2f}", "gross": f"{net + tax:.2f}"}


def check(call, service):
    def ask(country, *lines):
        return call({"country": country, "lines": [{"price": p, "quantity": q, "category": c} for p, q, c in lines]})

    def totals(net, tax, gross):
        return 200, {"net": net, "tax": tax, "gross": gross}

    assert ask("FR", ("1.00", 3, "food"), ("19.99", 2, "toys"), ("7.00", 1, "medical")) == totals(
        "49.98", "8.17", "58.15"
    )
    assert ask("AU", ("0.25", 1, "a"), ("0.25", 1, "b")) == totals("0.50", "0.06", "0.56")
    assert ask("AU", ("10.05", 1, "standard")) == totals("10.05", "1.01", "11.06")
    assert ask("AU", ("1000.00", 12, "food")) == totals("12000.00", "1200.00", "13200.00")
    assert ask("FR") == totals("0.00", "0.00", "0.00")
    assert ask("ZZ", ("1.00", 1, "food"))[0] == 422
