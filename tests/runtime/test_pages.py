"""A Provider's `pages=` and `items=`."""

import pytest

from engine.runtime.exchanges.links import next_link
from tests.support.paged import URL, asked, events, in_turn, listing, warned
from tests.support.scripts import write_workspace

DATA = "items=response.data"
STRIPE = "pages=last id -> starting_after while response.has_more"


def page(*items, **more):
    return {"data": list(items), **more}


def link(address):
    return {"link": f'<{address}>; rel="next"'}


FORMS = {
    "link": ("pages=link", [(page(1, 2), link("?p=2")), (page(), link(f"{URL}?p=3")), page(3)], ["", "?p=2", "?p=3"]),
    "next": ("pages=next response.next", [page(1, 2, next="/things?a=%20"), page(3, next=None)], ["", "?a=%20"]),
    "cursor": (
        "pages=cursor response.meta.after -> after",
        [page(1, meta={"after": "a&b=c"}), page(2, meta={"after": 0}), page(3, meta={"after": ""})],
        ["", "?after=a%26b%3Dc", "?after=0"],
    ),
    "header": ("pages=cursor header.X-Next->p", [(page(1, 2), {"x-next": "2"}), page(3)], ["", "?p=2"]),
    "page": ("pages=page p", [page(1, 2), page(3), page()], ["?p=1", "?p=2", "?p=3"]),
    "from": ("pages=page p from 0 until last", [page(1, 2, last=False), page(3, last=True)], ["?p=0", "?p=1"]),
    "offset": ("pages=offset query.skip", [page(1, 2), page(3), page()], ["?skip=0", "?skip=2", "?skip=3"]),
    "mistyped-while": ("pages=page p while mroe", [page(1, 2, more=True), page(3), {}], ["?p=1", "?p=2", "?p=3"]),
}


@pytest.mark.parametrize("dialect", ["4.11", "4.12"])
@pytest.mark.parametrize(("line", "answers", "queries"), FORMS.values(), ids=FORMS)
def test_each_form_gathers_every_item(tools, line, answers, queries, dialect):
    script = listing(line, DATA, shown="response.data").replace("purpose=Test", f"purpose=Test\nmercury={dialect}")
    report = tools.run(script, mocks=in_turn(*answers), trace=True)
    assert (report["output"]["body"], asked(report), warned(report)) == ([1, 2, 3], queries, [])
    assert [event["page"] for event in events(report, "call.page")] == list(range(1, len(answers) + 1))


def test_the_last_id_is_followed_while_there_is_more(tools):
    answers = page({"id": "a"}, {"id": "b"}, has_more=True), page({"id": "c"}, has_more=False)
    report = tools.run(listing(STRIPE, DATA, "input[]=int(2) -> query.limit"), mocks=in_turn(*answers), trace=True)
    assert report["output"]["body"] == page({"id": "a"}, {"id": "b"}, {"id": "c"}, has_more=False)
    assert asked(report) == ["?limit=2", "?limit=2&starting_after=b"]


def test_the_whole_answer_is_the_list_by_default_and_the_loop_guard_does_not_count_pages(tools):
    report = tools.run(listing("pages=page p"), mocks=in_turn(*([n] for n in range(30)), []), trace=True)
    assert report["output"]["body"] == list(range(30))
    assert len(events(report, "call.page")) == 31


def test_paging_starts_where_the_request_says(tools):
    report = tools.run(listing("pages=page p", url=f"{URL}?p=7&q=a+b"), mocks=in_turn([1], []), trace=True)
    assert asked(report) == ["?p=7&q=a+b", "?q=a+b&p=8"]


def test_a_cursor_can_go_in_the_body(tools):
    lines = "pages=cursor next -> body.page.after", DATA, "effect=read", "input[]=int(2) -> body.page.size"
    mocks = in_turn(page(1, next={"key": 1}), page(2))
    report = tools.run(listing(*lines, method="POST", shown="response.data"), mocks=mocks, trace=True)
    assert report["output"]["body"] == [1, 2]
    bodies = [event["request"]["body"] for event in events(report, "call.start")]
    assert bodies == [{"page": {"size": 2}}, {"page": {"size": 2, "after": {"key": 1}}}]


@pytest.mark.parametrize(
    ("line", "answers", "said"),
    [
        ("pages=link", [(page(1), link("http://127.0.0.1:2/things"))], "it is at http://127.0.0.1:2"),
        ("pages=link", [(page(1), link("https://127.0.0.1:1/things"))], "it is at https://127.0.0.1:1"),
        ("pages=next next", [page(1, next="//localhost:1/things")], "it is at http://localhost:1"),
        ("pages=next next", [page(1, next="mailto:x")], "no HTTP address"),
        ("pages=next next", [page(1, next={"href": "/2"})], "given as a map"),
        ("pages=link", [(page(1), link("?p=2")), (page(2), link("/things"))], "repeats an earlier one"),
        ("pages=cursor c -> c", [page(1, c="a"), page(2, c="b"), page(3, c="a")], "repeats an earlier one"),
        ("pages=page p", [page(1), page(1)], "repeated the page before"),
        ("pages=page p", [page(1), page(2), page(3)], "[limits] pages"),
        ("pages=page p", [page(1), {"ok": False}], "page 2. response.data is missing"),
        ("pages=page p", [{"rows": [1]}], "Did you mean items=response.rows?"),
        ("pages=page p", [page(1), (302, {"location": "/login"})], "status 302"),
        ("pages=cursor c -> c while more", [page(1, more=True)], "says that there is more"),
        (STRIPE, [page({"key": 1}, has_more=True)], "The last item has no id"),
    ],
)
def test_a_list_that_may_be_short_is_a_failure(tools, tmp_path, line, answers, said):
    write_workspace(tmp_path, "[limits]\npages = 3")
    report = tools.run(listing(line, DATA), mocks=in_turn(*answers), trace=True)
    assert (report["ok"], report["output"]["status"], len(asked(report))) == (False, 502, len(answers))
    assert said in report["output"]["body"]


def test_a_page_that_fails_is_the_failure_of_the_call(tools):
    report = tools.run(listing("pages=page p"), mocks=in_turn([1], 403))
    assert report["output"]["status"] == 403
    assert f"GET {URL}?p=2 failed" in report["error"]


def test_a_retry_asks_again_for_its_own_page(tools):
    report = tools.run(listing("pages=page p", "retries=1"), mocks=in_turn([1], 503, [2], []), trace=True)
    assert (report["output"]["body"], asked(report)) == ([1, 2], ["?p=1", "?p=2", "?p=2", "?p=3"])


def test_a_list_that_the_service_leaves_out_can_be_optional(tools):
    script = listing("pages=cursor next -> c", DATA, "optional[]=response.data")
    assert tools.run(script, mocks=in_turn({"total": 0}))["output"]["body"] == {"total": 0, "data": []}


def test_a_cursor_that_is_elsewhere_in_the_answer_is_pointed_out(tools):
    report = tools.run(listing("pages=cursor cursor -> c", DATA), mocks=in_turn(page(1, meta={"next_cursor": "a"})))
    [warning] = report["warnings"]
    assert (warning["code"], warning["fix"]) == ("single-page", "Did you mean response.meta.next_cursor?")


def test_pages_count_towards_the_size_of_the_state(tools, tmp_path):
    write_workspace(tmp_path, "[limits]\nstate_bytes = 20000")
    report = tools.run(listing("pages=page p"), mocks=in_turn(*([str(n) * 5000] for n in range(9))), trace=True)
    assert report["code"] == "limit-exceeded" and len(asked(report)) < 5


@pytest.mark.parametrize("line", ["pages=links", "pages=cursor response.next", "pages=next $.a", "pages=page header.p"])
def test_a_mistyped_line_fails_before_any_request(tools, line):
    report = tools.run(listing(line), mocks=in_turn([1]), trace=True)
    assert (report["code"], report["node"], asked(report)) == ("bad-pages", "service", [])


@pytest.mark.parametrize(
    ("lines", "address"),
    [
        (['<a>; rel="prev", <b?x=1,2;3>; rel="last next"'], "b?x=1,2;3"),
        (['<a>; title="<c>; rel=next, x"; rel=prev', "<b>;REL=Next"], "b"),
        (['<a>; rel="next-archive"; rel=next', "rel=next", '<b>; title="open'], None),
    ],
)
def test_link_headers(lines, address):
    assert next_link(lines) == address
