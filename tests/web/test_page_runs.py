"""The page tells how each run really ended, and runs again what was really run."""

import re
from itertools import pairwise

from playwright.sync_api import expect

from tests.support.browser import GREETER, Agent, button, confirm, edge, node, tab, visit
from tests.support.served import mapper, one_step
from tests.support.server import ServerProcess
from tests.support.workflows import links, piggy_bank, workflow
from tests.support.workflows import node as node_text

LIT = re.compile(r"\blit\b")


def build(agent, commands, **arguments):
    return agent.tool("build", script="\n".join(commands), **arguments)


def test_an_error_status_is_no_success_and_an_earlier_run_can_be_opened(page, agent):
    build(agent, mapper("input.body.status -> output.status"), bodies=[{"status": 502}, {"status": 200}])
    expect(page.locator("#verdict")).to_have_text("Completed, but 1 earlier run failed")
    page.locator("#recent-runs").get_by_role("button", name="Answered 502").click()
    expect(page.locator("#verdict")).to_have_class("error")
    expect(page.get_by_label("Input body")).to_have_value('{"status": 502}')
    node(page, "step").click()
    expect(page.locator("#node-run dd")).to_have_text(["502", "502"])
    tab(page, "State").get_by_label("Path or JSONPath").fill("output.status")
    expect(page.locator("#query-result")).to_have_text("502")
    agent.ok("create_node", name="later")
    expect(page.locator("#query-note")).to_contain_text("before the latest edit")


def test_a_pause_shows_its_cid_and_what_it_waits_for(page, agent):
    agent.ok("build", script=piggy_bank())
    agent.ok("run", body={"coins": 1}, model={"cid": "ada"})
    expect(page.locator("#verdict")).to_contain_text("Paused at countcid ada")
    expect(page.locator("#run-result")).to_contain_text("it reads input.body.coins")
    expect(node(page, "count")).to_have_attribute("data-run", "paused")


def test_a_wake_up_is_shown_and_a_dry_run_can_try_it(page, agent, playground):
    agent.ok("import_graph", graph_id="example-refund")
    request = {"account": "a101", "cents": 5}
    agent.ok("run", body=request, model={"cid": "ada"})
    expect(node(page, "manager")).to_contain_text("wakes after 2d")
    expect(page.locator("#run-result")).to_contain_text("Deployed, it would wake")
    button(page, "Write the wake-up").click()
    button(page, "Run the graph").click()
    expect(page.locator("#verdict")).to_contain_text("Paused at director")
    playground.ok("call_graph", graph_id="example-refund", body=request, headers={"x-correlation-id": "late"})
    button(page, "Workflows").click()
    choose_workflow(page, "late")
    expect(page.locator("#workflow-head")).to_contain_text("at manager · wakes")


def test_a_mocked_run_says_so_and_run_keeps_its_mocks_until_told_not_to(page, agent, playground):
    commands = one_step("skill=graph.task", "task=v1.notify", "input[]=text(Dear Ada) -> letter")
    build(agent, commands, bodies=[{}], mocks=[{"target": "v1.notify", "body": {}}])
    expect(page.locator("#verdict")).to_contain_text("Completed with mocks")
    button(page, "Run the graph").click()
    expect(page.locator("#recent-runs b")).to_have_text(["Completed with mocks"] * 2)
    page.get_by_label("Use the same mocks").uncheck()
    button(page, "Run the graph").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("This run is real")
    expect(page.locator("#approval-sent")).to_contain_text('"letter": "Dear Ada"')
    assert not (playground.workspace / "notified").exists()


def test_run_repeats_a_body_too_large_to_show_with_its_header_and_cid(page, agent):
    sources = ("f:length(input.body.rows)", "input.header.x-who", "model.cid", "model.seeded")
    build(agent, mapper(*(f"{source} -> output.body.all[]" for source in sources)))
    rows = [{"id": number, "name": "x" * 40} for number in range(6000)]
    agent.ok("run", body={"rows": rows}, headers={"x-who": "ada"}, model={"cid": "order-7", "seeded": 1})
    expect(page.get_by_label("Correlation id")).to_have_value("order-7")
    button(page, "Run the graph").click()
    expect(page.locator(".entry.mine .json")).to_contain_text(re.compile(r'6000,\s*"ada",\s*"order-7",\s*1'))


def test_a_late_timeout_in_a_loop_shows_its_request_and_that_no_answer_came(page, agent):
    lines = ("task=no.op", "for_each[]=input.body.ids -> model.id", "input[]=model.id -> id", "ttl=1s", "exception=end")
    mocks = [{"target": "no.op", "when": {"id": 1011}, "delay_ms": 9000}, {"target": "no.op", "body": {}}]
    build(agent, one_step("skill=graph.task", *lines), bodies=[{"ids": list(range(1001, 1021))}], mocks=mocks)
    node(page, "step").click()
    expect(page.locator("#node-run .values > div", has_text="in a call that failed")).to_contain_text("1011")
    expect(page.locator("#node-run")).to_contain_text("no.op gave no answer")


def test_overlapping_runs_keep_their_own_lines_and_a_waiting_branch_is_not_lit(page, agent, playground):
    nodes = [
        node_text("slow", "task", "task=v1.wait"),
        node_text("both", "join"),
        *map(node_text, ("root", "a", "end")),
    ]
    build(agent, [*nodes, links("root a both end", "root slow both")])
    call = playground.begin("tools/call", name="run", arguments={"session": agent.session, "body": {}})
    expect(edge(page, "a", "both")).to_have_class(LIT)
    expect(edge(page, "slow", "both")).not_to_have_class(LIT)
    page.get_by_label("Command", exact=True).fill("list nodes")
    page.keyboard.press("Enter")
    expect(page.locator(".entry.mine")).to_contain_text("slow")
    (playground.workspace / "released").touch()
    playground.wait(call)
    expect(page.locator(".entry:not(.mine)").last).to_contain_text("Graph traversal completed")
    expect(page.locator(".entry.mine")).not_to_contain_text("Graph traversal")


def test_long_runs_are_counted_whole_and_a_far_failure_comes_into_view(browser, agent):
    names = ["root", *(f"n{number}" for number in range(700)), "end"]
    script = [*map(node_text, names), *(links(f"{a} {b}") for a, b in pairwise(names))]
    build(agent, script, bodies=[{}, {}])
    with visit(browser, agent.url) as page:
        expect(page.locator(".entry code")).to_have_text(["build"])
        expect(page.locator(".walk summary")).to_have_text(["Walked 702 steps"] * 2)
        button(page, "Zoom in").click()
        agent.ok("update_node", name="n650", set={"skill": "graph.math", "statement": ["COMPUTE: x -> {model.no}"]})
        agent.tool("run", body={})
        expect(node(page, "n650")).to_be_in_viewport()


def test_the_last_run_outlasts_its_instance_and_its_server(browser, tmp_path):
    with ServerProcess(tmp_path) as first:
        first.ok("build", script=GREETER, bodies=[{"name": "Ada"}])
    with ServerProcess(tmp_path, "--playground", "0") as second, visit(browser, Agent(second, "default").url) as page:
        expect(page.locator("#verdict")).to_contain_text("Completed")
        second.ok("instantiate_graph", body={})
        expect(page.locator("#log")).to_contain_text("Graph instance created")
        expect(page.locator("#run-result")).to_contain_text('"hello": "Ada"')


def test_a_failing_saved_test_is_a_finding(page, agent):
    agent.ok("build", script=GREETER.replace("greeter", "tested"))
    case = {"name": "greets Ada", "body": {"name": "Ada"}, "expect": {"body": {"hello": "Ada"}}}
    agent.ok("test_graph", cases=[case], save=True)
    expect(tab(page, "Findings")).to_contain_text("1 saved test passed")
    agent.ok("update_node", name="greet", set={"mapping": ["text(Bo) -> output.body.hello"]})
    expect(page.locator("#panel-findings")).to_contain_text('expected "Ada", got "Bo"')


def choose_workflow(page, cid):
    button(page, cid).click()
    expect(page.locator("#workflow-head h2")).to_have_text(cid)


def test_workflows_are_listed_continued_and_cancelled(page, agent, playground):
    agent.ok("build", script=piggy_bank())
    agent.ok("deploy_graph", graph_id="piggy")
    agent.ok("run", body={"coins": 7}, model={"cid": "only-dry"})
    for cid in ("ada", "<b>bo</b>"):
        playground.ok("call_graph", graph_id="piggy", body={"coins": 1}, headers={"x-correlation-id": cid})
    button(page, "Workflows").click()
    expect(page.get_by_role("row", name="ada")).to_contain_text("piggywaitingcount")
    choose_workflow(page, "ada")
    expect(page.locator("#workflow-awaits")).to_contain_text("input.body.coins")
    page.get_by_label("Body of the next call").fill('{"coins": 1000}')
    button(page, "Continue").click()
    expect(page.locator("#workflow-result")).to_contain_text('"saved": 1001')
    choose_workflow(page, "<b>bo</b>")
    button(page, "Cancel workflow").click()
    confirm(page, "End it")
    expect(page.locator("#workflow-head")).to_contain_text("cancelled")
    listed = playground.ok("list_workflows", graph_id="piggy")["workflows"]
    assert {row["cid"]: row["state"] for row in listed} == {"ada": "finished", "<b>bo</b>": "cancelled"}
    button(page, "Dry runs").click()
    choose_workflow(page, "only-dry")
    page.get_by_label("Body of the next call").fill('{"coins": 1}')
    button(page, "Continue").click()
    expect(page.locator("#workflow-result")).to_contain_text('Paused at count{"saved": 8}')


def test_a_write_in_doubt_is_sent_again_only_on_the_persons_word(page, agent, playground, stub):
    sent = (f"text({stub.url}) -> host", "text(/status/500) -> url", "text(POST) -> method")
    pay = node_text("pay", "task", "task=async.http.request", *(f"input[]={line}" for line in sent))
    agent.ok("build", script=workflow([pay], "resume pay suspend", "pay done"))
    agent.ok("deploy_graph", graph_id="paying")
    before = len(stub.requests)
    for _ in range(2):
        playground.tool("call_graph", graph_id="paying", body={}, headers={"x-correlation-id": "doubt"})
    button(page, "Workflows").click()
    choose_workflow(page, "doubt")
    expect(page.locator("#workflow-question")).to_contain_text("It is not known whether POST")
    expect(button(page, "Continue")).to_be_disabled()
    button(page, "Retry").click()
    confirm(page, "Retry")
    expect(button(page, "Continue")).to_be_enabled()
    assert len(stub.requests) - before == 1
    button(page, "Continue").click()
    expect(page.locator("#workflow-result")).to_contain_text("Failed at pay")
    assert len(stub.requests) - before == 2
    page.get_by_label("For Skip").fill("{}")
    button(page, "Skip").click()
    expect(page.locator("#workflow-result")).to_contain_text("counts as made")
    button(page, "Continue").click()
    expect(page.locator("#workflow-result")).to_contain_text("Paused at pay")
    assert len(stub.requests) - before == 2
