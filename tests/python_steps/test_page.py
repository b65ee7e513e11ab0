"""A person reads and edits a step's code in the page."""

from playwright.sync_api import expect

from tests.python_steps.samples import AWKWARD, step
from tests.support.browser import node, tab


def code_of(page, key):
    node(page, key).click()
    expect(page.get_by_label("Node name")).to_have_value(key)
    return page.get_by_label("Python", exact=True)


def apply(page):
    page.keyboard.press("Control+Enter")
    expect(page.locator(".entry.mine").last).to_contain_text("updated")


def test_the_code_is_shown_apart_and_survives_an_edit_of_the_rest(page, agent):
    code = f"{AWKWARD}\n    # '''\n"  # which no script could hold
    agent.ok("build", script=step("def run(): pass"))
    agent.ok("update_node", name="work", set={"python": code})
    expect(code_of(page, "work")).to_have_value(code)
    expect(page.locator("#code-colours .keyword").first).to_have_text("import")
    expect(page.locator("#code-numbers div")).to_have_count(code.count("\n") + 1)
    definition = page.get_by_label("Definition", exact=True)
    assert "def run" not in definition.input_value()
    definition.fill(definition.input_value() + "\npurpose=Edited")
    apply(page)
    assert (agent.properties("work")["purpose"], agent.properties("work")["python"]) == ("Edited", code)
    page.get_by_role("button", name="Clip").click()
    tab(page, "Shelf").get_by_role("button", name="Add work to the graph").click()
    expect(node(page, "work-2")).to_be_visible()
    assert agent.properties("work-2")["python"] == code
    tab(page, "Node")
    expect(code_of(page, "end")).to_be_hidden()


def test_typing_keeps_and_changes_indentation(page, agent):
    agent.ok("build", script=step("def run(body):\n    pass"))
    code = code_of(page, "work")
    code.fill("")
    page.keyboard.type("def run(body):\nif body:\nreturn 1\n")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("return 2")
    expect(code).to_have_value("def run(body):\n    if body:\n        return 1\n    return 2")
    page.keyboard.press("Control+A")
    page.keyboard.press("Tab")
    expect(code).to_have_value("    def run(body):\n        if body:\n            return 1\n        return 2")
    page.keyboard.press("Control+Z")
    apply(page)
    assert agent.properties("work")["python"] == "def run(body):\n    if body:\n        return 1\n    return 2"


def test_code_typed_into_the_console_keeps_its_blank_lines(page, agent):
    page.locator("#prompt").focus()
    page.keyboard.type(
        f"create node work\nskill=graph.task\ntask=my.step\npython='''\n{AWKWARD.expandtabs(1)}\n'''\n\n"
    )
    expect(node(page, "work")).to_be_visible()
    assert agent.properties("work")["python"] == AWKWARD.expandtabs(1)
