"""A newcomer builds in the page, and none of their work is lost or left out."""

import json
import re

from playwright.sync_api import expect

from tests.support.browser import GREETER, add_node, button, confirm, definition_of, drag_to_connect, edge, node, tab
from tests.support.served import SECRET, mapper, one_step

WELCOME = "skill=graph.data.mapper\nmapping[]=text(welcome) -> output.body.word"


def save_as(page, name):
    button(page, "Save").click()
    page.get_by_label("Name to save it under").fill(name)
    page.keyboard.press("Enter")


def send(page, text):
    page.get_by_label("Command", exact=True).fill(text)
    page.keyboard.press("Control+Enter")


def test_nodes_are_added_connected_and_disconnected_by_mouse(page, agent):
    button(page, "New graph").click()
    add_node(page, "Calculate")
    expect(page.get_by_label("Definition", exact=True)).to_be_focused()
    add_node(page, "Map values", "Not connected")
    expect(page.get_by_label("Node name")).to_have_value("map")
    drag_to_connect(page, "calculate", "map")
    expect(edge(page, "calculate", "map")).to_have_count(1)
    page.get_by_label("Node to connect to").select_option("end")
    button(page, "Connect to").click()
    definition_of(page, "calculate")
    button(page, "Disconnect calculate from end").click()
    expect(edge(page, "calculate", "end")).to_have_count(0)
    run = agent.ok("run", body={"net": 8})
    assert (run["path"], run["output"]["body"]) == (
        ["root", "calculate", "map", "end"],
        {"gross": 10, "hello": "world"},
    )


def test_the_editor_completes_skills_plugins_and_paths_and_refuses_a_stray_word(page, agent):
    agent.ok("build", script=GREETER, bodies=[{"name": "Ada", "nickname": "A"}])
    definition = definition_of(page, "end")
    definition.fill("")
    for text in ("sk", "graph.d", "\nmap", "f:defaultV", "input.body.ni", ", text(x)) -> output.body.h"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    written = "skill=graph.data.mapper\nmapping[]=f:defaultValue(input.body.nickname, text(x)) -> output.body.hello"
    expect(definition).to_have_value(written)
    definition.fill(f"{written}\noops")
    button(page, "Apply").click()
    expect(page.locator("#node-error")).to_contain_text("'oops' is not a property")
    definition.fill(written)
    expect(page.locator("#node-error")).to_be_empty()
    button(page, "Apply").click()
    expect(page.locator(".entry.mine")).to_contain_text("updated")
    expect(definition).to_be_focused()


def test_unapplied_text_is_used_by_run_and_clip_and_a_refused_one_stops_them(page, agent):
    agent.ok("build", script=GREETER)
    definition_of(page, "greet").fill("mapping[]=no arrow")
    button(page, "Run the graph").click()
    expect(page.locator("#toast")).to_contain_text("could not be applied")
    definition_of(page, "greet").fill(WELCOME)
    button(page, "Run the graph").dblclick()
    expect(page.locator("#run-result")).to_contain_text("welcome")
    definition_of(page, "greet").fill(WELCOME.replace("welcome", "clipped"))
    button(page, "Clip").click()
    expect(tab(page, "Shelf")).to_contain_text("clipped")
    expect(page.locator(".entry code").filter(has_text="run")).to_have_count(1)


def test_a_pasted_copy_reads_its_own_result_and_a_double_click_bins_one_clip(page, agent):
    lines = ("statement[]=COMPUTE: n -> 1", "statement[]=MAPPING: step.result.n -> output.body.n")
    agent.ok("build", script="\n".join(one_step("skill=graph.math", *lines)))
    for name in ("root", "step"):
        definition_of(page, name)
        button(page, "Clip").click()
    tab(page, "Shelf").get_by_label("Add step to the graph").click()
    expect(node(page, "step-2")).to_be_visible()
    assert agent.properties("step-2")["statement"][1] == "MAPPING: step-2.result.n -> output.body.n"
    page.get_by_label("Take step off the shelf").dblclick()
    expect(page.locator(".clip b")).to_have_text(["root"])


def test_unapplied_text_follows_a_rename_and_is_set_aside_when_its_graph_goes(page, agent):
    agent.ok("build", script=GREETER)
    definition = definition_of(page, "greet")
    definition.fill(WELCOME)
    agent.ok("update_node", name="greet", rename="hail")
    expect(page.get_by_label("Node name")).to_have_value("hail")
    expect(definition).to_have_value(WELCOME)
    button(page, "Apply").click()
    expect(page.locator(".entry.mine")).to_contain_text("node hail updated")
    definition_of(page, "end").fill("note=mine")
    agent.ok("describe_graph", format="script")
    agent.ok("import_graph", graph_id="example-decision")
    expect(page.locator("#set-aside")).to_contain_text("note=mine")
    expect(definition).not_to_have_value("note=mine")
    expect(page.locator("#node-conflict")).to_be_empty()


def test_saving_makes_a_copy_asks_before_replacing_and_hides_no_original(page, agent, playground):
    agent.ok("build", script=GREETER)
    expect(page.locator(".node")).to_have_count(3)
    save_as(page, "example-retry")
    expect(page.locator("#toast")).to_contain_text("example-retry.json")
    assert agent.properties("root")["name"] == "greeter"
    definition_of(page, "greet").fill(WELCOME)
    save_as(page, "example-retry")
    file = playground.workspace / "exports" / "example-retry.json"
    expect(page.get_by_role("alertdialog")).to_contain_text("Replace example-retry?")
    assert "welcome" not in file.read_text(encoding="utf-8")
    confirm(page, "Replace")
    expect(page.locator("#save")).to_be_hidden()
    assert "welcome" in file.read_text(encoding="utf-8")
    for position, key in ((1, "lookup"), (0, "greet")):
        button(page, "Open").click()
        page.locator("#graph-list").get_by_role("button", name="example-retry").nth(position).click()
        expect(node(page, key)).to_be_visible()
    file.unlink()


def test_a_download_without_its_secret_says_so_both_ways(page, agent, tmp_path):
    agent.ok("build", script="\n".join(mapper(f"text({SECRET}) -> output.body.a")))
    with page.expect_download() as download:
        tab(page, "JSON").get_by_role("button", name="JSON").click()
    expect(page.locator("#toast")).to_contain_text("not the same graph")
    download.value.save_as(tmp_path / "g.json")
    assert json.loads((tmp_path / "g.json").read_bytes())["nodes"]
    page.locator("#file").set_input_files(tmp_path / "g.json")
    expect(page.locator("#toast")).to_contain_text("g.json has the text [secret:WEB_TEST_SECRET]")


def test_the_console_takes_a_script_keeps_a_slip_and_warns_of_an_old_instance(page, agent):
    prompt = page.get_by_label("Command", exact=True)
    send(page, GREETER)
    expect(page.locator(".node")).to_have_count(3)
    send(page, "instantiate graph\ntext(Ada) -> input.body.name")
    send(page, f"update node greet\n{WELCOME}")
    send(page, "run")
    expect(page.locator(".entry pre.warning")).to_contain_text("did not see those edits")
    send(page, "lst nodes")
    expect(prompt).to_have_value("lst nodes")
    prompt.press("Tab")
    expect(prompt).to_be_focused()
    for typed, whole in (("inspect input.body.n", "ame"), ("update node a\nstatement[]='''\nIF: true\nTH", "EN: ")):
        prompt.fill(typed)
        prompt.press("Tab")
        expect(prompt).to_have_value(typed + whole)
    send(page, "session reset")
    expect(page.locator("#empty")).to_be_visible()


def test_search_finds_paths_and_pairs_of_words_and_says_what_it_does_not_show(page, agent):
    agent.ok("build", script=GREETER + "".join(f"create node n{number}\n" for number in range(50)))
    expect(page.locator(".node")).to_have_count(53)
    for text, found in (("output.body.hello", "greet"), ("hello mapper", "greet"), ("zz", "No node"), ("n", "more")):
        page.get_by_label("Find a node").fill(text)
        expect(page.locator("#search-results")).to_contain_text(found)


def test_help_opens_on_a_page_for_people_and_finds_everyday_words_and_titles(page):
    button(page, "Help").click()
    expect(page.locator("#help-page h2")).to_have_text("Start here")
    for text, first in (
        ("undo", "Undo, save and open"),
        ("choose a branch", "Choose a branch"),
        ("math", "graph.math"),
    ):
        page.get_by_label("Search the help").fill(text)
        page.keyboard.press("Enter")
        page.locator("#help-page li").first.get_by_role("button", name=first).click()
        expect(page.locator("#help-page h2").first).to_have_text(re.compile(f"^{first}"))
        expect(page.locator("#help-page")).not_to_contain_text("call_graph")


def test_at_every_width_the_controls_and_the_panel_are_in_view(page, agent):
    agent.ok("build", script=GREETER, bodies=[{"name": "Ada"}])
    for width in (1024, 700, 600, 390):
        page.set_viewport_size({"width": width, "height": 800})
        for name in ("Run the graph", "Help", "Review", "Add node"):
            button(page, name).scroll_into_view_if_needed()
            expect(button(page, name)).to_be_in_viewport(ratio=0.99)
        for whole in ("html", "#verdict b", "#bar"):
            assert page.locator(whole).evaluate("element => element.scrollWidth <= element.clientWidth"), whole
        assert page.locator(".about").bounding_box()["width"] > 100
        node(page, "greet").click()
        expect(page.get_by_label("Definition", exact=True)).to_be_in_viewport()


def test_the_selection_follows_an_undone_rename_and_the_focus_outlasts_a_deletion(page, agent):
    agent.ok("build", script=GREETER)
    definition_of(page, "greet")
    page.get_by_label("Node name").fill("hail")
    button(page, "Apply").click()
    expect(node(page, "hail")).to_have_attribute("aria-pressed", "true")
    button(page, "Undo").click()
    expect(page.get_by_label("Node name")).to_have_value("greet")
    button(page, "Delete the node").click()
    expect(page.locator(".node")).to_have_count(2)
    expect(page.locator(".node:focus")).to_have_count(1)
