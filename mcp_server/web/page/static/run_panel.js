// The input editor, and how the last run ended.

import { byId, el, fill, icon } from "./dom.js";
import { ask } from "./link.js";
import { applyEdits } from "./node_editor.js";
import { on, recall, remember, session, set, state } from "./state.js";
import { timeOf, verdictOf } from "./verdict.js";
import { duration, fitHeight, isSubmitKey, jsonBlock, nodeLink, notice, section } from "./widgets.js";

const form = byId("run-form");
const fields = { body: byId("run-body"), headers: byId("run-headers"), cid: byId("run-cid") };
const KEPT_AS = `input.${session}`;
let isOwn = false; // until the person writes an input, the editor follows the agent's
let source = null; // the run that the form was filled from
let mocking = null; // the run whose mocks are on offer

export function startRunPanel() {
  const kept = recall(KEPT_AS, null);
  if (kept) put(kept);
  isOwn = Object.values(kept ?? {}).some(Boolean);
  form.addEventListener("input", ({ target }) => target.type === "checkbox" || keep());
  form.addEventListener("keydown", (event) => isSubmitKey(event) && form.requestSubmit());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run();
  });
  byId("run-now").onclick = () => {
    set("view", "build");
    set("tab", "run");
    run();
  };
  byId("reuse-body").onclick = () => {
    isOwn = false;
    remember(KEPT_AS, null);
    follow(state.run);
    show();
  };
  on("input", (given) => {
    source = null;
    put(given);
    keep();
  });
  on("run", follow);
  on("scene", () => fill(byId("run-error")));
  on("run scene", show);
  on("tab", () => fitHeight(fields.body));
}

function follow(latest) {
  if (latest?.state === "running") return;
  mocking = latest?.mocks.length ? latest : null;
  byId("run-mocking").hidden = !mocking;
  if (mocking) fill(byId("run-mocks-text"), `Use the same mocks, of ${mocking.mocks.join(", ")}`);
  if (mocking) byId("run-mocks").checked = true;
  if (!latest || isOwn) return;
  source = latest;
  put(latest.input);
}

function input() {
  return { body: fields.body.value, headers: fields.headers.value, cid: fields.cid.value };
}

function put(given) {
  for (const [name, field] of Object.entries(fields)) field.value = given[name] ?? "";
  fields.body.placeholder = source?.is_input_shown === false ? "The same body as before, which is too large to show. Type to replace it." : '{"name": "Ada"}';
  if (given.headers || given.cid) byId("run-more").open = true;
  fitHeight(fields.body);
}

function keep() {
  isOwn = Object.values(input()).some((text) => text.trim());
  fill(byId("run-error"));
  remember(KEPT_AS, input());
  fitHeight(fields.body);
}

async function run() {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = true;
  const given = { ...input(), like: source?.id ?? "", mocks_of: mocking && byId("run-mocks").checked ? mocking.id : "" };
  const answer = (await applyEdits()) ? await ask("run", given) : { ok: true };
  if (answer.code === "unknown-run") source = null;
  form.ariaBusy = false;
  fill(byId("run-error"), !answer.ok && answer.message);
}

function show() {
  const { run: last } = state;
  const differs = (a, b) => a.replace(/\s/g, "") !== b.replace(/\s/g, "");
  byId("reuse-body").hidden = !last?.input || !isOwn || !differs(last.input.body, fields.body.value || "{}");
  if (!last) return fill(byId("run-result"), el("p.quiet", {}, "Nothing has run in this session yet."));
  if (last.state === "running") return fill(byId("run-result"), el("p.quiet", {}, "Running…"));
  const { problem, warnings, output, path, took_ms, stale, pause } = last;
  const { tone, symbol, title } = verdictOf(last);
  const failure = problem && notice({ ...problem, severity: "error", message: problem.error });
  fill(
    byId("run-result"),
    el(`p.outcome.${tone}`, {}, icon(symbol), el("b", {}, title), el("span", {}, timeOf(last.started_ms))),
    stale && el("p.quiet", {}, "The draft has been edited since this run."),
    last.mocked > 0 && el("p.quiet", {}, `Mocks answered in place of ${last.mocks.join(", ")}.`),
    pause && waiting(last),
    problem && section(["Failure", el("span", {}, `status ${problem.status}`)], failure),
    warnings.length > 0 && section("Warnings", warnings.map((warning) => notice({ ...warning, severity: "warning" }))),
    section(["Output", el("span", {}, duration(took_ms))], el("div.sheet", {}, jsonBlock(output))),
    path.length > 0 && section("Path", el("div.chips", {}, path.map(nodeLink))),
  );
}

function waiting({ pause: { cid }, awaits, wakes, kind }) {
  const prepare = () => {
    put({ ...input(), cid });
    keep();
    fields.body.select();
  };
  const prepareWakeUp = () => {
    put({ ...input(), cid, body: '{"wake": true}' });
    keep();
  };
  return el(
    "div.notice.hint",
    {},
    el("p", {}, "It waits for the next call with the correlation id ", el("code", {}, cid), "."),
    awaits.length > 0 && el("p", {}, `From there on, it reads ${awaits.join(", ")}.`),
    wakes && el("p", {}, kind === "dry" ? `Deployed, it would wake ${timeOf(wakes)}. A dry run is never woken.` : `It wakes ${timeOf(wakes)}.`),
    kind === "dry" && el(
      "div.buttons",
      {},
      el("button", { onclick: prepare }, "Write the next call"),
      wakes && el("button", { onclick: prepareWakeUp }, "Write the wake-up"),
    ),
  );
}
