"""A Provider's retries and pages, and settled items, when an attempt is repeated."""

import pytest

from engine.runtime.exchanges import retrying
from tests.support.workflows import node, workflow, write

KEYED = "input[]=f:uuid() -> header.idempotency-key"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(retrying, "_FIRST_BACKOFF_MS", 1)


def paying(*provider_lines, fetcher=(), url="${shop.url}/pay", method="POST", more=(), path="charge pay ship done"):
    nodes = [
        node("bank", None, f"url={url}", f"method={method}", "input[]=n -> body.n", *provider_lines),
        node(
            "payment", None, "with type Dictionary", "provider=bank", "input[]=n:1", "output[]=response -> result.all"
        ),
        node("pay", "api.fetcher", "dictionary[]=payment", *fetcher),
    ]
    return workflow([write("charge"), *nodes, write("ship"), *more], "resume charge suspend", *path.split(", "))


def sent(shop, name):
    return sum(request[0] == name for request in shop.requests)


@pytest.mark.parametrize(("lines", "failures"), [((), (429, 503)), ((KEYED,), (504, 503))])
def test_a_write_that_got_through_on_a_retry_is_not_sent_again(desk, shop, lines, failures):
    desk.start(paying("retries=2", *lines))
    shop.will("pay", *failures)
    shop.will("ship", 503)
    assert desk.call()["status"] == 503
    finished = desk.call()
    assert finished["ok"] and "warnings" not in finished
    assert (shop.names(), sent(shop, "pay")) == (["charge", "pay", "ship"], 3)


def test_a_write_in_doubt_is_not_retried_and_waits_for_a_decision(desk, shop):
    desk.start(paying("retries=2"))
    shop.will("pay", 503, 504)
    assert [desk.call()["status"] for _ in "12"] == [504, 409]
    assert [each["outcome"] for each in desk.row()["writes"]] == ["unknown"]
    assert sent(shop, "pay") == 2


def test_a_write_that_was_refused_every_time_is_tried_again(desk, shop):
    desk.start(paying("retries=1"))
    shop.will("pay", 503, 503, 503)
    assert [desk.call()["status"] for _ in "12"] == [503, 200]
    assert shop.names() == ["charge", "pay", "ship"]


def test_retries_do_not_repeat_a_refusal_that_was_made_up_for(desk, shop):
    path = "charge pay ship done, invoice ship"
    desk.start(paying("retries=1", fetcher=["exception=invoice"], more=[write("invoice")], path=path))
    shop.will("pay", 503, 503)
    shop.will("ship", 503)
    assert [desk.call()["status"] for _ in "12"] == [503, 200]
    assert (shop.names(), sent(shop, "pay")) == (["charge", "invoice", "ship"], 2)


def test_a_settled_refusal_stands_once_a_write_has_followed_it(desk, shop):
    each = "for_each[]=input.body.ns -> model.n", "input[]=model.n -> n", "settle=true", "concurrency=1"
    report = write("invoice", "input[]=pay.outcomes -> body.rows")
    desk.start(paying("retries=1", fetcher=each, more=[report], path="charge pay invoice ship done"))
    shop.will("pay", 200, 503, 503, 429, 200)
    shop.will("ship", 503)
    assert [desk.call(ns=[1, 2, 3])["status"] for _ in "12"] == [503, 200]
    assert [body["n"] for name, body in shop.done if name == "pay"] == [1, 3]
    assert (sent(shop, "pay"), sent(shop, "invoice")) == (5, 1)


@pytest.mark.parametrize(("lines", "requests"), [((), 2), (("effect=read",), 4)])
def test_pages_are_read_again_unless_they_count_as_writes(desk, shop, lines, requests):
    paging = "pages=page body.p while more", "items=rows"
    desk.start(paying(*paging, *lines))
    take = shop.take

    def paged(name, body, key):
        status, answer = take(name, body, key)
        return status, {"rows": [body["p"]], "more": body["p"] < 2} if name == "pay" else answer

    shop.take = paged
    shop.will("ship", 503)
    assert [desk.call()["status"] for _ in "12"] == [503, 200]
    assert sent(shop, "pay") == requests
