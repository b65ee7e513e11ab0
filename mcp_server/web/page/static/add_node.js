// The list of what a node can do. Each entry adds a template that works as it stands.

import { el, fill, shape } from "./dom.js";
import { dialogOf, field, part } from "./fields.js";
import { ask } from "./link.js";
import { emit, goTo, on, state } from "./state.js";
import { succeeded } from "./widgets.js";

/** @typedef {{name: string, title: string, about: string, colour: string, icon: string}} Template */

export function startAddNode() {
  on("catalog", (/** @type {{templates: Template[]}} */ { templates }) => fill(part("templates"), templates.map(card)));
  part("add-node").onclick = offerNodes;
}

export function offerNodes() {
  /** @type {{key: string, name: string, knowledge: boolean}[]} */
  const nodes = state.scene?.nodes ?? [];
  const selected = nodes.find(({ key, knowledge }) => key === state.selected && key !== "end" && !knowledge);
  fill(
    part("add-place"),
    selected && el("option", { value: selected.key }, `After ${selected.name}`),
    nodes.some(({ key }) => key === "end") && el("option", { value: "end" }, "Just before end"),
    el("option", { value: "" }, "Not connected"),
  );
  dialogOf("add").showModal();
}

/** @param {Template} template */
function card({ name, title, about, colour, icon }) {
  const tile = shape("rect", { width: 28, height: 28, rx: 7, fill: colour });
  const symbol = shape("svg", { viewBox: "0 0 28 28", "aria-hidden": "true" }, tile, shape("path", { d: icon, transform: "translate(6 6)" }));
  return el("button.template", { onclick: () => add(name) }, symbol, el("b", {}, title), el("span", {}, about));
}

/** @param {string} template */
async function add(template) {
  dialogOf("add").close();
  const answer = await ask("add_node", { template, place: field("add-place").value });
  if (!succeeded(answer)) return;
  emit("edit");
  goTo(answer.name);
}
