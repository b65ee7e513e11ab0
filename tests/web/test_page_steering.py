"""A person edits, runs and looks things up in the page."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import GREETER, button, definition_of, node, tab
from tests.support.served import mapper, task


def test_values_that_a_script_would_change_are_edited_as_json_and_survive(page, agent):
    typed = {"rate": 2.0, "id": 9007199254740993, "on": True, "none": [], "note": "old"}
    agent.ok("create_node", name="table", properties=typed)
    definition = definition_of(page, "table")
    expect(button(page, "Script")).to_be_disabled()
    definition.fill(definition.input_value().replace("old", "new"))
    button(page, "Apply").click()
    expect(page.locator(".entry.mine")).to_contain_text("updated")
    assert json.dumps(agent.properties("table"), sort_keys=True) == json.dumps(typed | {"note": "new"}, sort_keys=True)


def test_a_refused_definition_says_why_and_stays_in_the_editor(page, agent):
    agent.ok("build", script=GREETER)
    definition_of(page, "greet").fill("mapping[]=no arrow")
    button(page, "Apply").click()
    expect(page.locator("#node-error")).to_contain_text("->")
    expect(definition_of(page, "end")).not_to_have_value("mapping[]=no arrow")
    expect(definition_of(page, "greet")).to_have_value("mapping[]=no arrow")


@pytest.mark.parametrize(("choice", "kept"), [("Take theirs", "theirs"), ("Overwrite with mine", "mine")])
def test_the_person_decides_when_the_agent_changed_the_same_node(page, agent, choice, kept):
    agent.ok("create_node", name="shared", properties={"by": "nobody"})
    definition = definition_of(page, "shared")
    definition.fill("by=mine")
    agent.ok("update_node", name="shared", set={"by": "theirs"})
    expect(page.locator("#node-conflict")).to_contain_text("by=theirs")
    expect(definition).to_have_value("by=mine")
    expect(button(page, "Apply")).to_be_disabled()
    button(page, choice).click()
    expect(page.locator("#node-conflict")).to_be_empty()
    assert agent.properties("shared") == {"by": kept}


def test_a_rename_goes_through_although_the_agent_changed_another_node(page, agent):
    agent.ok("build", script=GREETER)
    definition_of(page, "greet")
    page.get_by_label("Node name").fill("welcome")
    agent.ok("create_node", name="other")
    button(page, "Apply").click()
    expect(node(page, "welcome")).to_have_attribute("aria-pressed", "true")
    assert agent.ok("run", body={"name": "Ada"})["path"] == ["root", "welcome", "end"]


def test_a_deleted_node_comes_back_with_undo(page, agent):
    agent.ok("build", script=GREETER)
    definition_of(page, "greet")
    button(page, "Delete the node").click()
    expect(page.locator(".node")).to_have_count(2)
    button(page, "Undo").click()
    expect(page.locator(".edge")).to_have_count(2)


def test_the_input_editor_runs_with_body_headers_and_cid(page, agent):
    sources = ("input.body.n", "input.header.x-who", "model.cid")
    agent.ok("build", script="\n".join(mapper(*(f"{source} -> output.body.all[]" for source in sources))))
    page.get_by_label("Input body").fill("{n: 1}")
    button(page, "Run the graph").click()
    expect(page.locator("#run-error")).to_contain_text("The body is not JSON")
    page.get_by_label("Input body").fill('{"n": 1}')
    page.get_by_text("Headers and correlation id").click()
    page.get_by_label("Headers").fill("X-Who: a:b")
    page.get_by_label("Correlation id").fill("order-7")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#run-result")).to_contain_text('[1, "a:b", "order-7"]')
    expect(page.locator("#run-error")).to_be_empty()


def test_a_run_that_writes_waits_for_the_persons_leave(page, agent, playground):
    agent.ok("build", script="\n".join(task("v1.notify")))
    notified = playground.workspace / "notified"
    button(page, "Run the graph").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("v1.notify")
    page.keyboard.press("Enter")  # on the button that has the focus
    expect(page.locator("#run-result")).to_contain_text("No approval was given")
    assert not notified.exists()
    button(page, "Run the graph").click()
    button(page, "Allow").click()
    expect(page.locator("#verdict")).to_contain_text("Completed")
    assert notified.read_text(encoding="utf-8") == "x"


def test_the_state_answers_queries_and_offers_near_paths(page, agent):
    agent.ok("build", script=GREETER, bodies=[{"name": "Ada", "items": [{"n": 1}, {"n": 5}, {"n": 9}]}])
    query, result = tab(page, "State").get_by_label("Path or JSONPath"), page.locator("#query-result")
    query.fill("$.input.body.items[?(@.n > 2)].n")
    expect(result).to_have_text("[5, 9]")
    query.fill("output.body.helo")
    result.get_by_role("button", name="output.body.hello").click()
    expect(result).to_have_text('"Ada"')


def test_a_saved_graph_reopens_in_another_session_and_from_a_download(page, agent, tmp_path):
    agent.ok("build", script=GREETER)
    expect(page.locator(".node")).to_have_count(3)
    button(page, "Save").click()
    page.get_by_label("Name to save it under").fill("kept-greeter")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("kept-greeter.json")
    with page.expect_download() as download:
        tab(page, "JSON").get_by_role("button", name="JSON").click()
    download.value.save_as(tmp_path / "g.json")

    page.locator("#pick-session").click()
    page.get_by_label("Name of a new session").fill("second thoughts")
    page.keyboard.press("Enter")
    expect(page.locator("#empty")).to_contain_text("second thoughts")
    button(page, "Open").click()
    page.get_by_role("button", name="kept-greeter").click()
    expect(page.locator(".node")).to_have_count(3)
    button(page, "Undo").click()
    expect(page.locator(".node")).to_have_count(0)
    page.locator("#file").set_input_files(tmp_path / "g.json")
    expect(page.locator("#graph-name")).to_have_text("greeter")  # saving a copy did not rename the draft
    page.locator("#pick-session").click()
    page.locator("#session-list").get_by_text(agent.session, exact=True).click()
    expect(page).to_have_url(agent.url)


def test_the_shelf_and_the_theme_survive_a_reload_and_a_clip_overwrites_nothing(page, agent):
    agent.ok("create_node", name="rates", properties={"vat": 0.25})
    definition_of(page, "rates")
    button(page, "Clip").click()
    button(page, "Switch theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 25, 34)")
    expect(node(page, "rates")).to_be_visible()
    tab(page, "Shelf").get_by_label("Add rates to the graph").click()
    expect(node(page, "rates-2")).to_be_visible()
    assert agent.properties("rates-2") == {"vat": 0.25}


def test_a_tutorial_is_read_loaded_and_run(page):
    button(page, "Help").click()
    button(page, "The language in brief").click()
    page.locator("#help-page").get_by_role("button", name="graph.data.mapper").first.click()
    expect(page.locator("#help-page h2")).to_have_text("graph.data.mapper")
    page.locator("#help-contents").get_by_role("button", name="Choose a branch").click()
    button(page, "Load this graph").click()
    expect(button(page, "Run with this input")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#run-result")).to_contain_text("courier")


def test_the_console_completes_takes_several_lines_and_remembers(page, agent):
    prompt, keys = page.get_by_label("Command", exact=True), page.keyboard
    expect(page.locator("#first-tries button")).to_have_count(3)  # so the catalog has come
    keys.press("c")
    for text in ("cr", "n", "root\nsk", "graph.d"):
        keys.type(text)
        keys.press("Tab")
    expect(prompt).to_have_value("create node root\nskill=graph.data.mapper")
    keys.type("\n\n")
    expect(node(page, "root")).to_be_visible()
    keys.type("edit node r")
    keys.press("Tab")
    keys.press("Enter")
    expect(prompt).to_have_value(re.compile(r"^update node root\n.*mapper$", re.DOTALL))
    page.reload()
    prompt.press("ArrowUp")
    expect(prompt).to_have_value("edit node root")
    prompt.press("ArrowUp")
    expect(prompt).to_have_value(re.compile("^create node root"))


def test_a_node_is_found_and_edited_without_a_mouse(page, agent):
    agent.ok("build", script=GREETER)
    expect(page.locator(".node")).to_have_count(3)
    keys = page.keyboard
    keys.press("g")
    keys.press("ArrowDown")
    expect(page.get_by_role("button", name="greet, mapper")).to_be_focused()
    expect(node(page, "greet").locator(".ring")).to_have_css("visibility", "visible")
    keys.press("Enter")
    expect(page.get_by_label("Definition", exact=True)).to_be_focused()
    keys.press("Control+End")
    keys.type("\nnote=typed")
    keys.press("Control+Enter")
    expect(page.locator("#graph-size")).to_contain_text("revision 2")
    assert agent.properties("greet")["note"] == "typed"
    keys.press("Escape")
    expect(node(page, "greet")).to_be_focused()
    agent.ok("create_node", name="meanwhile")
    expect(node(page, "meanwhile")).to_be_visible()
    expect(node(page, "greet")).to_be_focused()
    keys.press("Tab")
    keys.press("ArrowRight")
    expect(page.get_by_role("tab", name="Run", selected=True)).to_be_focused()


def test_every_control_has_a_name(page, agent):
    agent.ok("build", script=GREETER, bodies=[{"name": "Ada"}])
    definition_of(page, "greet")
    for name in ("Node", "Run", "State", "JSON"):
        tab(page, name)
        controls = re.findall(r"- '?(?:button|textbox|combobox|tab|link)\b(.*)", page.locator("body").aria_snapshot())
        assert len(controls) > 20
        assert [control for control in controls if not control.startswith(' "')] == []


def test_a_new_graph_names_the_current_dialect(page, agent):
    page.locator("#pick-session").click()
    page.get_by_label("Name of a new session").fill("fresh start")
    page.keyboard.press("Enter")
    expect(page.locator("#empty")).to_contain_text("fresh start")
    button(page, "New graph").click()
    expect(page.locator(".node")).to_have_count(2)
    agent.session = "fresh start"
    assert agent.properties("root")["mercury"] == "4.12"
    assert agent.ok("check_graph")["findings"] == []
