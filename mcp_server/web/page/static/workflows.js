// The Workflows view: who waits where, among the callers of deployed graphs or this session's dry runs.

import { counted, el, fill } from "./dom.js";
import { field, part } from "./fields.js";
import { ask } from "./link.js";
import { on, state } from "./state.js";
import { timeOf } from "./verdict.js";
import { blank, latest } from "./widgets.js";
import { chooseWorkflow, isChosen, refreshWorkflow, startWorkflowPanel, stateLabel } from "./workflow_panel.js";

/** @typedef {import("./workflow_panel.js").Workflow} Workflow */
/** @typedef {{ok: boolean, message?: string, workflows: Workflow[], total: number, cursor?: string}} Listing */

const POLL_MS = 3000; // workflows belong to no session, so nothing announces them
let scope = "real";
/** @type {string[]} the cursors that led to the page that is shown */
let cursors = [];
let drawn = "";

const refresh = latest(() => {
  const filters = { state: field("workflow-state").value, cid: field("workflow-cid").value };
  return ask("workflows", { scope, ...filters, cursor: cursors.at(-1) ?? "" });
}, show);

export function startWorkflows() {
  startWorkflowPanel();
  for (const name of ["real", "dry"]) part(`scope-${name}`).onclick = () => chooseScope(name);
  part("workflow-filters").oninput = () => turnTo([]);
  on("view link workflows", update);
  setInterval(() => document.hidden || update(), POLL_MS);
}

function update() {
  if (state.view !== "workflows") return;
  refresh();
  refreshWorkflow();
}

/** @param {string} chosen */
function chooseScope(chosen) {
  scope = chosen;
  for (const name of ["real", "dry"]) part(`scope-${name}`).ariaPressed = String(name === scope);
  chooseWorkflow(null, scope);
  turnTo([]);
}

/** @param {string[]} way */
function turnTo(way) {
  cursors = way;
  refresh();
}

/** @param {Listing} listing */
function show({ ok, message, workflows, total, cursor }) {
  const signs = JSON.stringify([scope, message, workflows, total, cursor]);
  if (signs === drawn) return; // drawing again would take the focus away
  drawn = signs;
  const list = part("workflow-list");
  if (!ok) return fill(list, el("p.problem", {}, message));
  if (!workflows.length && !cursors.length) {
    const how = scope === "dry" ? "Run a draft that has a Pause node" : "Call a deployed graph that has a Pause node";
    return fill(list, blank("pause", "No workflow here", `${how}, and it waits here for its next call.`));
  }
  const head = ["Correlation id", "Graph", "State", "At", "Since"].map((title) => el("th", {}, title));
  fill(
    list,
    el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, workflows.map(row))),
    el(
      "div.buttons",
      {},
      el("span.quiet", {}, counted(total, "workflow")),
      cursors.length > 0 && el("button", { onclick: () => turnTo(cursors.slice(0, -1)) }, "Previous"),
      cursor && el("button", { onclick: () => turnTo([...cursors, cursor]) }, "Next"),
    ),
  );
}

/** @param {Workflow} workflow */
function row(workflow) {
  const { cid, index, graph_id, node, since } = workflow;
  const choose = () => {
    part("workflow-list").querySelector("[aria-current]")?.removeAttribute("aria-current");
    element.ariaCurrent = "true";
    chooseWorkflow(workflow, scope);
  };
  const cells = [el("button.link", {}, cid, index && ` [${index}]`), graph_id, stateLabel(workflow), node ?? "—", since && timeOf(since)];
  const element = el("tr", { onclick: choose, "aria-current": isChosen(workflow) && "true" }, cells.map((cell) => el("td", {}, cell)));
  return element;
}
