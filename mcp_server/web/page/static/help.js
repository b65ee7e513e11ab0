// The help pages, and the tutorials, which can be loaded into the session.

import { byId, el, fill, icon } from "./dom.js";
import { ask, lookUp } from "./link.js";
import { renderMarkdown } from "./markdown.js";
import { applyEdits } from "./node_editor.js";
import { emit, on, set, state } from "./state.js";
import { latest, succeeded, toast } from "./widgets.js";

const REFERENCE = {
  guide: "The language in brief",
  skills: "Skills",
  commands: "Commands",
  plugins: "Plugins",
  checks: "Checks",
  topics: "All topics",
};
const FIRST_TRIES = ["example-decision", "example-fork-join", "example-retry"];

const dialog = byId("help");
const page = byId("help-page");
let catalog = { topics: [], tutorials: [] };
let topic = "Start here";
let sought = "";

const load = latest(() => (sought ? lookUp("search", { text: sought }) : lookUp("help", { topic })), show);

export function startHelp() {
  on("catalog", list);
  byId("open-help").onclick = () => openHelp();
  byId("new-graph").onclick = async () => succeeded(await ask("new_graph", {}));
  byId("all-tutorials").onclick = () => openHelp("starter");
  byId("help-search").onsubmit = (event) => {
    event.preventDefault();
    sought = byId("help-topic").value.trim();
    load();
  };
}

export function openHelp(wanted = topic) {
  topic = wanted;
  sought = "";
  if (!dialog.open) dialog.showModal();
  load();
}

function list(loaded) {
  catalog = loaded;
  const link = (name, title) => el("button", { "data-topic": name, onclick: () => openHelp(name) }, title);
  fill(
    byId("help-contents"),
    el("h3", {}, "Using this page"),
    catalog.manual.map((title) => link(title, title)),
    el("h3", {}, "Reference"),
    Object.entries(REFERENCE).map(([name, title]) => link(name, title)),
    el("h3", {}, "Tutorials"),
    catalog.tutorials.map(({ id, title }, index) => link(id, [el("span", {}, `${index + 1}`), title])),
  );
  const tries = catalog.tutorials.filter(({ id }) => FIRST_TRIES.includes(id));
  fill(byId("first-tries"), tries.map((each) => el("button", { onclick: () => loadTutorial(each) }, each.title)));
}

function show({ ok, markdown, found, message }) {
  for (const link of dialog.querySelectorAll("[data-topic]")) link.ariaCurrent = !found && link.dataset.topic === topic ? "page" : null;
  const hadFocus = page.contains(document.activeElement);
  if (!ok) fill(page, el("p.problem", {}, message));
  else if (found) fill(page, el("h2", {}, `Pages about “${sought}”`), found.length ? el("ul", {}, found.map(result)) : el("p", {}, "There are none."));
  else {
    const tutorial = catalog.tutorials.find(({ id }) => markdown.split("\n", 1)[0].endsWith(`(${id})`));
    const loader = tutorial && el("button.primary", { onclick: () => loadTutorial(tutorial) }, icon("open"), "Load this graph");
    fill(page, loader, renderMarkdown(markdown, code));
  }
  page.scrollTop = 0;
  if (hadFocus) page.focus();
}

function result({ topic: name, title }) {
  return el("li", {}, el("button.link", { onclick: () => openHelp(name) }, title));
}

function code(text) {
  const name = text.replace(/^help |\(.*/g, "");
  const isTopic = name !== topic && catalog.topics.includes(name);
  return isTopic ? el("button.topic", { onclick: () => openHelp(name) }, text) : el("code", {}, text);
}

async function loadTutorial({ id, body, cid }) {
  const replaces = state.scene?.nodes.length > 0;
  dialog.close();
  if (!(await applyEdits()) || !succeeded(await ask("open_graph", { name: id, shelf: "examples" }))) return;
  set("view", "build");
  set("tab", "run");
  emit("input", { body, cid });
  byId("run-submit").focus();
  if (replaces) toast(`Loaded ${id}. Undo brings the earlier draft back.`);
}
