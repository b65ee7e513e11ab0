// Trying paths and JSONPath queries on the instance's state.

import { byId, el, fill } from "./dom.js";
import { ask } from "./link.js";
import { on, state } from "./state.js";
import { blank, jsonBlock, latest } from "./widgets.js";

const TYPING_MS = 150;
const EXAMPLES = ["$", "model", "output.body", "$.input.body.*"];

const field = byId("query");
const refresh = latest(() => ask("query", { key: field.value, run: state.run?.opened ? state.run.id : "" }), show);
let timer;

export function startStatePanel() {
  fill(byId("query-examples"), EXAMPLES.map(suggestion));
  field.addEventListener("input", soon);
  on("tab run scene server:lines", () => state.tab === "state" && soon());
}

function soon() {
  clearTimeout(timer);
  timer = setTimeout(refresh, TYPING_MS);
}

function suggestion(key) {
  const take = () => {
    field.value = key;
    field.focus();
    refresh();
  };
  return el("button.chip", { onclick: take }, key);
}

function show({ ok, code, message, value, reason, nearest, stale }) {
  fill(byId("query-note"), stale && "These values are from before the latest edit.");
  const result = byId("query-result");
  if (code === "no-instance") fill(result, blank("search", "No state yet", "Run the graph, then ask about what it holds."));
  else if (!ok) fill(result, el("p.problem", {}, message));
  else if (value !== undefined) fill(result, el("div.sheet", {}, jsonBlock(value)));
  else fill(result, el("p.quiet", {}, `No value: ${reason}.`), el("div.chips", {}, nearest.map(suggestion)));
}
