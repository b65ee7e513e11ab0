// Choosing a session, and saving and reopening graphs.

import { confirmed } from "./confirm.js";
import { byId, counted, el, fill } from "./dom.js";
import { ask, lookUp } from "./link.js";
import { applyEdits } from "./node_editor.js";
import { session, state } from "./state.js";
import { section, succeeded, toast } from "./widgets.js";

export function startLibrary() {
  fill(byId("session-name"), session);
  byId("pick-session").onclick = pickSession;
  byId("open-graph").onclick = pickGraph;
  byId("save-graph").onclick = askForName;
  byId("save-form").onsubmit = save;
  byId("open-file").onclick = () => byId("file").click();
  byId("file").onchange = openFile;
  byId("new-session").onsubmit = (event) => {
    event.preventDefault();
    location.assign(addressOf(byId("new-session-name").value.trim()));
  };
}

function addressOf(name) {
  return `/?${new URLSearchParams({ session: name })}`;
}

function row({ name, nodes, purpose }) {
  return [el("b", {}, name), el("span", {}, purpose), el("small", {}, counted(nodes, "node"))];
}

async function pickSession() {
  const library = await lookUp("library");
  if (!succeeded(library)) return;
  const link = (each) => el("a.row", { href: addressOf(each.name), "aria-current": each.name === session && "page" }, row(each));
  fill(byId("session-list"), library.sessions.map(link));
  byId("sessions").showModal();
}

async function pickGraph() {
  const library = await lookUp("library");
  if (!succeeded(library)) return;
  const groups = { exports: "Saved", deployments: "Deployed", examples: "Examples" };
  const button = (each, shelf) => el("button.row", { onclick: () => open("open_graph", { name: each.name, shelf }) }, row(each));
  const lists = Object.entries(groups).map(
    ([shelf, title]) => library[shelf].length > 0 && section(title, library[shelf].map((each) => button(each, shelf))),
  );
  fill(byId("graph-list"), lists);
  byId("graphs").showModal();
}

async function openFile({ target }) {
  const [file] = target.files;
  if (file) await open("open_file", { name: file.name, text: await file.text() });
  target.value = "";
}

async function open(action, given) {
  const replaces = state.scene?.nodes.length > 0;
  byId("graphs").close();
  if (!(await applyEdits())) return;
  let answer = await ask(action, given);
  if (answer.code === "unseen-edit") {
    if (!(await confirmed("The draft has just changed", "Open anyway", answer.message))) return;
    answer = await ask(action, given);
  }
  if (!succeeded(answer)) return;
  const label = given.text?.match(/\[secret:[^\]]*\]/)?.[0];
  if (label) toast(`${given.name} has the text ${label} where a secret was hidden. Write \${NAME} there instead.`, { failed: true });
  else if (replaces) toast(`Opened ${given.name}. Undo brings the earlier draft back.`);
}

async function askForName() {
  if (!(await applyEdits())) return;
  byId("save-name").value = state.scene?.name ?? "";
  fill(byId("save-error"));
  byId("save").showModal();
  byId("save-name").select();
}

async function save(event) {
  event.preventDefault();
  const name = byId("save-name").value.trim();
  let answer = await ask("save_graph", { name });
  if (answer.code === "export-exists") {
    if (!(await confirmed(`Replace ${name}?`, "Replace", `A different graph, or another version of this one, is saved as ${name}. Undo cannot bring it back.`))) return;
    answer = await ask("save_graph", { name, replace: "yes" });
  }
  if (!answer.ok) return fill(byId("save-error"), answer.message);
  byId("save").close();
  toast(`Saved as ${answer.path}`);
}
