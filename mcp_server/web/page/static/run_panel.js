// The input editor, and how the last run ended.

import { byId, el, fill } from "./dom.js";
import { ask } from "./link.js";
import { on, recall, remember, session, set, state } from "./state.js";
import { duration, fitHeight, isSubmitKey, jsonBlock, nodeLink, notice, section } from "./widgets.js";

const form = byId("run-form");
const fields = { body: byId("run-body"), headers: byId("run-headers"), cid: byId("run-cid") };
const KEPT_AS = `input.${session}`;
let isOwn = false; // until the person writes an input, the editor follows the agent's

export function startRunPanel() {
  const kept = recall(KEPT_AS, null);
  if (kept) put(kept);
  isOwn = Boolean(kept?.body);
  form.addEventListener("input", keep);
  form.addEventListener("keydown", (event) => isSubmitKey(event) && form.requestSubmit());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run();
  });
  byId("run-now").onclick = () => {
    set("tab", "run");
    run();
  };
  byId("reuse-body").onclick = () => {
    put({ ...input(), body: state.run.body });
    keep();
  };
  on("input", (given) => {
    put(given);
    keep();
  });
  on("run", (latest) => latest?.body && !isOwn && put({ ...input(), body: latest.body }));
  on("run scene", show);
  on("tab", () => fitHeight(fields.body));
}

function input() {
  return { body: fields.body.value, headers: fields.headers.value, cid: fields.cid.value };
}

function put(given) {
  for (const [name, field] of Object.entries(fields)) field.value = given[name] ?? "";
  if (given.headers || given.cid) byId("run-more").open = true;
  fitHeight(fields.body);
}

function keep() {
  isOwn = fields.body.value.trim() !== "";
  remember(KEPT_AS, input());
  fitHeight(fields.body);
}

async function run() {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = true;
  const answer = await ask("run", input());
  form.ariaBusy = false;
  fill(byId("run-error"), !answer.ok && answer.message);
}

function show() {
  const { run: last } = state;
  const differs = (a, b) => a.replace(/\s/g, "") !== b.replace(/\s/g, "");
  byId("reuse-body").hidden = !last?.body || !differs(last.body, fields.body.value || "{}");
  if (!last) return fill(byId("run-result"), el("p.quiet", {}, "Nothing has run in this session yet."));
  if (last.state === "running") return fill(byId("run-result"), el("p.quiet", {}, "Running…"));
  const { problem, warnings, output, path, took_ms, stale } = last;
  const failure = problem && notice({ ...problem, severity: "error", message: problem.error });
  fill(
    byId("run-result"),
    stale && el("p.quiet", {}, "The draft has been edited since this run."),
    problem && section(["Failure", el("span", {}, `status ${problem.status}`)], failure),
    warnings.length > 0 && section("Warnings", warnings.map((warning) => notice({ ...warning, severity: "warning" }))),
    section(["Output", el("span", {}, duration(took_ms))], el("div.sheet", {}, jsonBlock(output))),
    path.length > 0 && section("Path", el("div.chips", {}, path.map(nodeLink))),
  );
}
