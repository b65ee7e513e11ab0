"""The page follows what the agent does."""

import re
from itertools import pairwise
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.browser import GREETER, Agent, edge, node, tab, visit
from tests.support.served import SECRET, mapper, one_step, task
from tests.support.server import ServerProcess

LIT = re.compile(r"\blit\b")


def test_a_graph_appears_as_the_agent_builds_it_and_an_edit_in_the_page_reaches_the_agent(page, agent):
    agent.ok("create_node", name="root")
    expect(page.locator(".node")).to_have_count(1)
    agent.ok("build", script=GREETER)
    expect(page.locator(".node .name")).to_have_text(["root", "greet", "end"])
    expect(page.locator(".entry header")).to_have_text(["create node rootagent", "buildagent"])

    node(page, "greet").click()
    definition = page.get_by_label("Definition", exact=True)
    expect(definition).to_have_value(re.compile("output.body.hello"))
    definition.fill(definition.input_value().replace("hello", "welcome"))
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".entry.mine")).to_contain_text("node greet updated")
    assert agent.ok("run", body={"name": "Ada"})["output"]["body"] == {"welcome": "Ada"}


def test_a_page_opened_late_shows_what_has_happened(browser, agent):
    agent.ok("build", script=GREETER, bodies=[{"name": "Ada"}])
    agent.tool("command", command="delete node nobody")
    with visit(browser, agent.url) as page:
        expect(page.locator(".entry code")).to_have_text(["build", "delete node nobody"])
        expect(page.locator(".entry .error")).to_contain_text("nobody")
        expect(page.locator("#verdict")).to_contain_text("Completed")
        expect(page.get_by_label("Input body")).to_have_value('{"name": "Ada"}')


def test_a_run_lights_the_way_it_took_until_the_draft_changes(page, agent):
    agent.ok("import_graph", graph_id="example-retry")
    agent.ok("run", body={"person_id": 100, "outage": 1})
    for key, state in {"root": "ran", "lookup": "recovered", "retry": "ran", "stand-in": "idle"}.items():
        expect(node(page, key)).to_have_attribute("data-run", state)
    for ends in (("lookup", "retry"), ("retry", "lookup"), ("lookup", "end")):
        expect(edge(page, *ends)).to_have_class(LIT)
    expect(edge(page, "retry", "stand-in")).not_to_have_class(LIT)
    agent.ok("delete_node", name="stand-in")
    expect(page.locator("#verdict")).to_have_text("Edited since the last run")
    expect(page.locator(".edge.lit")).to_have_count(0)


def test_a_node_that_waits_is_shown_running(page, agent, playground):
    agent.ok("build", script="\n".join(task("v1.wait")))
    call = playground.begin("tools/call", name="run", arguments={"session": agent.session, "body": {}})
    expect(node(page, "step")).to_have_attribute("data-run", "running")
    (playground.workspace / "released").touch()
    playground.wait(call)
    expect(node(page, "end")).to_have_attribute("data-run", "ran")


def test_a_failure_and_a_finding_are_marked_on_their_node(page, agent):
    agent.tool("build", script="\n".join(one_step("skill=graph.math", "statement[]=COMPUTE: x -> {model.no} + 1")))
    expect(node(page, "step").locator(".badge")).to_have_text("1")
    agent.tool("run", body={})
    expect(node(page, "step")).to_have_attribute("data-run", "failed")
    tab(page, "Findings").get_by_role("button", name="step").click()
    expect(page.locator("#node-notices .notice header b")).to_have_text(["no-value", "unwritten-read"])


def test_a_stall_is_marked_where_the_walk_stopped(page, agent):
    agent.tool("build", script=GREETER.replace("connect greet to end with then", ""), bodies=[{"name": "Ada"}])
    expect(node(page, "greet")).to_have_attribute("data-run", "stalled")
    expect(page.locator("#verdict")).to_have_text("Stalled at greet")


def test_the_panel_shows_what_a_node_read_and_wrote_to_the_last_digit(page, agent):
    agent.ok("build", script=GREETER, bodies=[{"name": 9007199254740993}])
    node(page, "greet").click()
    expect(page.locator("#node-run dt")).to_have_text(["input.body.name", "output.body.hello"])
    expect(page.locator("#node-run dd")).to_have_text(["9007199254740993"] * 2)


def test_an_edit_by_another_process_shows(page, agent, playground):
    with ServerProcess(playground.workspace) as other:
        other.ok("create_node", name="elsewhere", session=agent.session)
    expect(node(page, "elsewhere")).to_be_visible()


def test_a_large_graph_opens_readably_at_its_root_and_search_finds_the_rest(page, agent):
    names = ["root", *(f"step-{number}" for number in range(198)), "end"]
    links = (f"connect {source} to {target} with then" for source, target in pairwise(names))
    agent.ok("build", script="\n".join([*(f"create node {name}" for name in names), *links]))
    expect(node(page, "root")).to_be_in_viewport()
    assert node(page, "root").bounding_box()["width"] > 120
    expect(page.locator("#minimap")).to_be_visible()
    expect(node(page, "step-190")).not_to_be_in_viewport()
    page.get_by_label("Find a node").fill("190")
    page.keyboard.press("Enter")
    expect(node(page, "step-190")).to_be_in_viewport()
    page.get_by_label("Fit the whole graph").click()
    expect(node(page, "root")).to_be_in_viewport()
    expect(node(page, "end")).to_be_in_viewport()


def test_dragging_pans_without_selecting_and_the_wheel_zooms(page, agent):
    agent.ok("build", script=GREETER)
    node(page, "greet").hover()
    before = node(page, "greet").bounding_box()
    page.mouse.down()
    page.mouse.move(before["x"], before["y"] + 200, steps=3)
    page.mouse.up()
    assert node(page, "greet").bounding_box()["y"] > before["y"] + 100
    expect(node(page, "greet")).to_have_attribute("aria-pressed", "false")
    page.keyboard.down("Control")
    page.mouse.wheel(0, 100)
    expect(page.locator("#zoom-level")).to_have_text("87%")


def test_the_page_finds_a_restarted_server_by_itself(browser, tmp_path):
    first = ServerProcess(tmp_path, "--playground", "0")
    with first, visit(browser, Agent(first, "default").url, tolerated=["ERR_CONNECTION"]) as page:
        first.ok("create_node", name="before")
        expect(node(page, "before")).to_be_visible()
        first.close()
        expect(page.locator("#lamp")).to_have_text("Reconnecting…")
        page.get_by_label("Command", exact=True).fill("list nodes")
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text("Nothing was sent")
        with ServerProcess(tmp_path, "--playground", str(urlsplit(page.url).port)) as second:
            second.ok("create_node", name="after")
            expect(page.locator(".node")).to_have_count(2)
            expect(page.locator(".entry code")).to_have_text(["create node before", "create node after"])
            expect(page.get_by_label("Command", exact=True)).to_have_value("list nodes")


def test_after_a_dropped_connection_no_line_is_missing_or_doubled(page, agent):
    page.add_init_script("WebSocket = class extends WebSocket { constructor(url) { super(url); window.line = this; } }")
    page.reload()
    agent.ok("create_node", name="one")
    expect(page.locator(".entry")).to_have_count(1)
    page.evaluate("line.close()")
    agent.ok("create_node", name="two")
    expect(page.locator(".entry code")).to_have_text(["create node one", "create node two"])


def test_markup_stays_text_wherever_it_is_shown(page, agent):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    step = {"skill": "graph.data.mapper", "mapping": ["input.body -> output.body", f"input.{markup} -> model.x"]}
    nodes = {"root": {"name": markup, "purpose": markup}, "step": step, "end": {}, "odd": {"skill": markup}}
    links = [
        {"source": a, "target": b, "relations": [{"type": markup}]} for a, b in (("root", "step"), ("step", "end"))
    ]
    listed = [{"alias": name, "types": ["T"], "properties": given} for name, given in nodes.items()]
    agent.tool("build", graph={"nodes": listed, "connections": links}, bodies=[{markup: markup}])
    agent.tool("command", command=markup)

    def shows_as_text(place):
        expect(place).to_contain_text(markup[:14])
        expect(page.locator("body :is(script, [onerror])")).to_have_count(0)

    for selector in ("#graph-name", "#graph-purpose", "#log", ".labels", '[data-key="odd"] .caption'):
        shows_as_text(page.locator(selector))
    for name in ("Run", "Findings", "State", "JSON"):
        shows_as_text(tab(page, name))
    node(page, "odd").click()
    shows_as_text(page.locator("#node-skill"))
    page.get_by_role("button", name="Clip").click()
    shows_as_text(tab(page, "Shelf"))
    page.get_by_label("Find a node").fill("odd")
    shows_as_text(page.locator("#search-results"))
    page.locator("#pick-session").click()
    shows_as_text(page.locator("#session-list"))


def test_no_secret_is_sent_to_the_page_and_an_edit_keeps_it(page, agent, playground):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    page.reload()
    script = "\n".join(mapper("text(${WEB_TEST_SECRET}) -> output.body.a", f"text({SECRET}) -> output.body.b"))
    agent.ok("build", script=script, bodies=[{}])
    for name in ("Run", "State", "JSON"):
        expect(tab(page, name)).to_contain_text("[secret:WEB_TEST_SECRET]")
    node(page, "step").click()
    definition = page.get_by_label("Definition", exact=True)
    expect(definition).to_have_value(re.compile(r"\[secret:"))
    definition.fill(definition.input_value() + "\nnote=edited")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".entry.mine")).to_contain_text("updated")
    assert frames and not any(SECRET in frame for frame in frames)
    exported = agent.ok("export_graph", graph_id="kept")["path"]
    assert SECRET in (playground.workspace / exported).read_text(encoding="utf-8")


def test_a_tests_verdict_is_in_the_console_and_a_join_is_on_the_path_once(page, agent):
    nodes = (
        "".join(f"create node {name}\n" for name in ("root", "a", "b", "end")) + "create node both\nskill=graph.join\n"
    )
    links = ("root to a", "root to b", "a to both", "b to both", "both to end")
    agent.ok("build", script=nodes + "".join(f"connect {link} with then\n" for link in links), bodies=[{}])
    agent.tool("test_graph", cases=[{"name": "teapot", "expect": {"status": 418}}])
    expect(page.locator(".entry code")).to_have_text(["build", "test_graph"])
    expect(page.locator(".entry .error")).to_contain_text("1 of 1 cases failed. In 'teapot'")
    tab(page, "Run")
    expect(page.locator(".chips:visible > *")).to_have_text(["root", "a", "b", "both", "end"])
