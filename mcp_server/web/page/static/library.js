// Choosing a session, and saving and reopening graphs.

import { byId, counted, el, fill } from "./dom.js";
import { ask, lookUp } from "./link.js";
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
  const exported = new Set(library.exports.map(({ name }) => name)); // an export hides a deployed graph of its name
  const groups = { Saved: library.exports, "Deployed and examples": library.deployed.filter(({ name }) => !exported.has(name)) };
  const button = (each) => el("button.row", { onclick: () => open("open_graph", { name: each.name }) }, row(each));
  const lists = Object.entries(groups).map(([title, graphs]) => graphs.length > 0 && section(title, graphs.map(button)));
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
  if (succeeded(await ask(action, given)) && replaces) toast(`Opened ${given.name}. Undo brings the earlier draft back.`);
}

function askForName() {
  byId("save-name").value = state.scene?.name ?? "";
  fill(byId("save-error"));
  byId("save").showModal();
  byId("save-name").select();
}

async function save(event) {
  event.preventDefault();
  const answer = await ask("save_graph", { name: byId("save-name").value.trim() });
  if (!answer.ok) return fill(byId("save-error"), answer.message);
  byId("save").close();
  toast(`Saved as ${answer.path}`);
}
