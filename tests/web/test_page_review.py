"""A person builds by mouse, an agent edits over them, and the person reviews, deploys and rolls back."""

import json
import re
from contextlib import contextmanager
from urllib.parse import urlsplit

from anyio.from_thread import start_blocking_portal
from playwright.sync_api import expect

from tests.review.vat import ORDER, VAT
from tests.support.browser import GREETER, add_node, button, confirm, definition_of, drag_to_connect, edge, node, visit
from tests.support.clients import sdk_client


@contextmanager
def real_client(workspace, port):
    """The SDK's client, which starts the server. It has a thread of its own, as Playwright has this one's loop."""
    client = sdk_client(workspace, "auto", "--playground", str(port))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as connected:
        yield lambda tool, **arguments: portal.call(connected.call_tool, tool, arguments).structured_content


def marked(page, key):
    return page.locator(f'#review-layer .node[data-key="{key}"]')


def deploy(page):
    expect(page.locator("#review-view")).to_have_attribute("aria-busy", "false")
    button(page, "Deploy").click()
    confirm(page, "Deploy")


def test_from_an_empty_page_to_a_rollback_across_a_restart(browser, tmp_path):
    def gross(call):
        return call("call_graph", graph_id="vat", body={"net": 100})["body"]["gross"]

    with visit(browser, "about:blank", tolerated=["ERR_CONNECTION"]) as page:
        with real_client(tmp_path, 0) as call:
            page.goto(call("describe_graph")["playground"])
            button(page, "New graph").click()
            add_node(page, "Map values", "Not connected")
            expect(node(page, "map")).to_be_visible()
            add_node(page, "Calculate", "Just before end")
            expect(node(page, "calculate")).to_be_visible()
            drag_to_connect(page, "calculate", "map")
            expect(edge(page, "calculate", "map")).to_have_count(1)
            drag_to_connect(page, "map", "end")
            button(page, "Disconnect calculate from end").click()
            expect(edge(page, "calculate", "end")).to_have_count(0)
            page.locator("#run-now").click()
            expect(page.locator("#verdict")).to_contain_text("Completed4 steps")
            button(page, "Review").click()
            page.get_by_label("The graph's name").fill("vat")
            button(page, "Name it").click()
            expect(marked(page, "calculate")).to_have_attribute("data-change", "added")
            deploy(page)
            expect(page.locator("#deploy-result")).to_have_text("vat is live as version 1.")
            assert gross(call) == 125

            script = call("describe_graph", format="script")["script"].replace("1.25", "1.5")
            button(page, "Build").click()
            definition = definition_of(page, "map")
            definition.fill(definition.input_value().replace("world", "stranger"))
            button(page, "Apply").click()
            expect(page.locator(".entry.mine").last).to_contain_text("node map updated")
            refusal = call("build", script=script)
            assert (refusal["code"], "stranger" in refusal["error"]) == ("unseen-edit", True)
            assert call("build", script=script.replace("world", "stranger"))["ok"]
            case = {"name": "greets", "body": {"name": "Ada", "net": 8}, "expect": {"body": {"hello": "Ada"}}}
            assert call("test_graph", cases=[case], save=True)["ok"]

            button(page, "Review").click()
            expect(page.locator('.change[data-key="calculate"] del')).to_contain_text("1.25")
            expect(page.locator('.change[data-key="calculate"] ins')).to_contain_text("1.5")
            expect(marked(page, "calculate")).to_have_attribute("data-change", "changed")
            expect(page.locator(".answer", has_text='{"net": 100}')).to_contain_text(re.compile(r"125(\.0)? → 150"))
            expect(page.locator("#review-tests")).to_have_text("passedgreets")
            deploy(page)
            expect(page.locator("#deploy-result")).to_contain_text("version 2")
            assert gross(call) == 150

        expect(page.locator("#lamp")).to_have_text("Reconnecting…")
        with real_client(tmp_path, urlsplit(page.url).port) as call:
            expect(page.locator("#lamp")).to_have_text("Live")
            button(page, "Roll back to version 1").click()
            confirm(page, "Roll back")
            expect(page.locator("#versions .version").first).to_contain_text("restores version 1")
            assert gross(call) == 125
            expect(marked(page, "calculate")).to_have_attribute("data-change", "changed")
            button(page, "Undo").click()
            expect(page.locator("#toast")).to_contain_text("Took back 'build' by")
            expect(page.locator("#toast")).not_to_contain_text("a person")


def test_the_picture_marks_renames_removals_and_what_no_test_reaches(page, agent):
    agent.ok("build", script=GREETER.replace("greeter", "marks") + "create node old\nnote=<b>x</b>")
    agent.ok("deploy_graph")
    agent.ok("update_node", name="greet", rename="hail")
    agent.ok("delete_node", name="old")
    add_node(page, "Decide")
    expect(node(page, "decide")).to_be_visible()
    agent.tool("test_graph", cases=[{"name": "small", "body": {"name": "A"}, "expect": {"status": 200}}], save=True)
    button(page, "Review").click()
    for key, change in {"hail": "renamed", "old": "removed", "large": "added"}.items():
        expect(marked(page, key)).to_have_attribute("data-change", change)
    expect(page.locator('.change[data-key="old"] del')).to_have_text("note=<b>x</b>")
    button(page, "Coverage").click()
    for key, change in {"small": "tested", "decide": "partly tested", "large": "untested"}.items():
        expect(marked(page, key)).to_have_attribute("data-change", change)


def test_only_what_was_reviewed_is_deployed_and_a_changed_file_needs_a_second_word(page, agent, playground):
    file = playground.workspace / "graphs" / "guarded.json"
    agent.ok("build", script=GREETER.replace("greeter", "guarded"))
    agent.ok("deploy_graph")
    agent.ok("update_node", name="end", set={"note": "reviewed"})
    button(page, "Review").click()
    expect(page.locator(".change ins")).to_have_text("note=reviewed")
    button(page, "Deploy").click()
    agent.ok("update_node", name="end", set={"note": "slipped in"})
    confirm(page, "Deploy")
    expect(page.locator("#deploy-result")).to_contain_text("changed since you reviewed it")
    assert "note" not in file.read_text(encoding="utf-8")

    file.write_text(json.dumps(json.loads(file.read_bytes())).replace("someone", "a colleague"), encoding="utf-8")
    deploy(page)
    expect(page.get_by_role("alertdialog")).to_contain_text("Deploy anyway?")
    assert "a colleague" in file.read_text(encoding="utf-8")
    confirm(page, "Deploy anyway")
    expect(page.locator("#deploy-result")).to_contain_text("is live as version")
    assert "slipped in" in file.read_text(encoding="utf-8")


def test_the_question_and_the_console_name_a_caller_that_breaks(page, agent):
    for script in (VAT, ORDER, VAT):
        agent.ok("build", script=script)
        agent.ok("deploy_graph")
    agent.ok("build", script=VAT.replace("body.gross", "body.total").replace("body.net", "body.price"))
    button(page, "Review").click()
    expect(page.locator("#review-report")).to_contain_text("The draft would break order")
    button(page, "Deploy").click()
    question = page.get_by_role("alertdialog")
    expect(question).to_contain_text(re.compile(r"would break order, which calls it: tax [^;]+; tax [^;]+\."))
    confirm(page, "Deploy")
    expect(page.locator("#deploy-result")).to_contain_text("It breaks order, which calls it: tax")
    button(page, "Build").click()
    expect(page.locator(".entry.mine").last).to_contain_text(re.compile(r"vat, version 2\s*It breaks order"))
