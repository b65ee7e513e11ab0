// The selected node: its findings, its definition, and what it read and wrote in the last run.

import { focusCanvas } from "./canvas.js";
import { markLines } from "./code_editor.js";
import { connectNodes } from "./connecting.js";
import { byId, counted, el, fill, icon, shape } from "./dom.js";
import { ask } from "./link.js";
import { edit, startNodeEditor } from "./node_editor.js";
import { on, state } from "./state.js";
import { duration, jsonBlock, latest, nodeLink, notice, section, succeeded } from "./widgets.js";

let wantsFocus = false;

const refresh = latest(async () => {
  const key = state.selected;
  if (!key) return { node: null };
  let answer = await ask("node", { name: key, run: state.run?.id ?? "" });
  if (answer.code === "unknown-run") answer = await ask("node", { name: key });
  return answer.code === "offline" ? null : { node: answer.ok ? answer : null };
}, show);

export function startNodePanel() {
  startNodeEditor();
  on("selected scene run tab", () => state.tab === "node" && refresh());
  on("edit", () => (wantsFocus = true));
  byId("node-details").addEventListener("keydown", ({ key }) => key === "Escape" && focusCanvas());
}

function show({ node }) {
  byId("node-blank").hidden = Boolean(node);
  byId("node-details").hidden = !node;
  if (!node) return;
  fill(byId("node-tile"), tile(node.key));
  fill(byId("node-skill"), node.skill ?? "no skill");
  fill(byId("node-notices"), notices(node).map((each) => notice(each, { withNode: false })));
  markLines(notices(node));
  edit(node);
  fill(byId("node-run"), lastRun(node.run));
  const links = [["From", node.from], ["To", node.to]].filter(([, names]) => names.length);
  const rows = links.map(([way, names]) => el("div.chips", {}, el("span.way", {}, way), names.map((name) => connection(node, way, name))));
  fill(byId("node-links"), section("Connections", rows, node.key !== "end" && connector(node)));
  if (wantsFocus) byId(node.code === null ? "node-text" : "node-code").focus();
  wantsFocus = false;
}

function connection(node, way, name) {
  const [source, target] = way === "To" ? [node.name, name] : [name, node.name];
  const remove = async () => succeeded(await ask("disconnect", { source, target })) && focusCanvas();
  return el("span.removable", {}, nodeLink(name), el("button.plain", { "aria-label": `Disconnect ${source} from ${target}`, onclick: remove }, icon("close")));
}

function connector({ name, to }) {
  const others = (state.scene?.nodes ?? []).filter((other) => other.name !== name && !to.includes(other.name));
  const list = el("select", { "aria-label": "Node to connect to" }, others.map((other) => el("option", {}, other.name)));
  return others.length > 0 && el("div.buttons.connector", {}, el("button", { onclick: () => connectNodes(name, list.value) }, "Connect to"), list);
}

function tile(key) {
  const parts = document.querySelectorAll(`#canvas .node[data-key="${CSS.escape(key)}"] :is(.tile, .icon)`);
  return shape("svg", { viewBox: "10 11 28 28", "aria-hidden": "true" }, [...parts].map((part) => part.cloneNode()));
}

function notices({ key }) {
  const { problem, warnings = [] } = state.run?.stale ? {} : (state.run ?? {});
  const all = [
    ...(problem ? [{ ...problem, severity: "error", message: problem.error }] : []),
    ...warnings.map((warning) => ({ ...warning, severity: "warning" })),
    ...(state.scene?.findings ?? []),
  ];
  return all.filter(({ node }) => node?.toLowerCase() === key);
}

function lastRun(run) {
  if (!run) return null;
  const title = (state.run?.opened ? "The opened run" : "Last run") + (state.run?.stale ? ", before the latest edit" : "");
  if (!run.visits) return section(title, el("p.quiet", {}, "The run did not reach this node."));
  const times = run.visits === 1 ? "once" : counted(run.visits, "time");
  return section(
    [title, el("span", {}, `${times} · ${duration(run.took_ms)}`)],
    values("Read", run.read, "no value", "as the run left them"),
    values("Did", run.did, "nothing"),
    values("Wrote", run.wrote, "removed"),
  );
}

function values(title, rows, absent, note) {
  if (!rows.length) return null;
  const row = ([label, value]) =>
    el("div", {}, el("dt", {}, label), el("dd", {}, value === null ? el("i", {}, absent) : jsonBlock(value)));
  return [el("h4", {}, title, note && el("span", {}, note)), el("dl.values", {}, rows.map(row))];
}
