// One workflow: where it stands, and a person's word on it.

import { confirmed } from "./confirm.js";
import { el, fill, icon } from "./dom.js";
import { field, part } from "./fields.js";
import { ask } from "./link.js";
import { openRun } from "./recent_runs.js";
import { emit } from "./state.js";
import { timeOf, verdictOf } from "./verdict.js";
import { isSubmitKey, jsonBlock, latest, section } from "./widgets.js";

/** @typedef {{write: number, node: string, call: string, outcome: string}} Write */
/**
 * @typedef {object} Workflow
 * @property {string} graph_id
 * @property {string} cid
 * @property {string} [index]
 * @property {keyof typeof STATES} state
 * @property {string} [node]
 * @property {string} [since]
 * @property {string} [wakes]
 * @property {string} [expires]
 * @property {{question: string, why: string}} [decision]
 * @property {unknown} [uncertain_writes]
 * @property {string[]} [awaits]
 * @property {string} [model]
 * @property {string} [problem]
 * @property {string} [last_answer]
 * @property {Write[]} [writes]
 * @property {{run_id: string, status: number, ok: boolean, started: string, code?: string}[]} [runs]
 */

const STATES = { waiting: "hint", running: "hint", "needs-decision": "warning", finished: "ok", cancelled: "idle", expired: "idle" };

/** @type {Workflow | null} */
let chosen = null;
let scope = "real";
let drawn = "";

export const refreshWorkflow = latest(
  () => chosen && ask("workflows", { scope, state: "", cid: chosen.cid, cursor: "" }),
  (/** @type {{workflows?: Workflow[]}} */ { workflows }) => show(workflows?.find(isChosen)),
);

export function startWorkflowPanel() {
  part("workflow-continue").onclick = continueWorkflow;
  part("workflow-body").onkeydown = (event) => void (isSubmitKey(event) && continueWorkflow());
  part("workflow-retry").onclick = retry;
  part("workflow-skip").onclick = () => steer("skip", "It counts as made. Continue repeats the call without it.");
  part("workflow-cancel").onclick = cancel;
}

/** @param {Workflow} workflow */
export function isChosen({ graph_id, cid, index }) {
  return graph_id === chosen?.graph_id && cid === chosen.cid && index === chosen.index;
}

/**
 * @param {Workflow | null} workflow
 * @param {string} itsScope
 */
export function chooseWorkflow(workflow, itsScope) {
  [chosen, scope, drawn] = [workflow, itsScope, ""];
  part("workflow-blank").hidden = Boolean(workflow);
  part("workflow-details").hidden = !workflow;
  field("workflow-body").value = field("workflow-answer").value = "";
  fill(part("workflow-result"));
  if (!workflow) return;
  show(workflow);
  part("workflow-details").scrollIntoView({ block: "nearest" });
  refreshWorkflow();
}

/** @param {Workflow} workflow */
export function stateLabel({ state, uncertain_writes }) {
  const isInDoubt = state === "waiting" && uncertain_writes;
  return el(`span.pill.${isInDoubt ? "warning" : STATES[state]}`, {}, isInDoubt ? "write in doubt" : state.replace("-", " "));
}

/** @param {Workflow | undefined} workflow */
function show(workflow) {
  if (!workflow || JSON.stringify(workflow) === drawn) return;
  [chosen, drawn] = [workflow, JSON.stringify(workflow)];
  const { graph_id, cid, index, state, node, wakes, expires, decision, awaits, model, problem, last_answer, writes, runs } = workflow;
  const isUnderWay = state === "waiting" || state === "needs-decision";
  const isInDoubt = Boolean(decision || workflow.uncertain_writes);
  const place = [graph_id, node && `at ${node}`, wakes && `wakes ${timeOf(wakes)}`, expires && `expires ${timeOf(expires)}`]
    .filter(Boolean)
    .join(" · ");
  fill(part("workflow-head"), el("h2", {}, cid), stateLabel(workflow), el("p.quiet", {}, place));
  part("workflow-actions").hidden = !isUnderWay;
  part("workflow-doubt").hidden = !isInDoubt;
  fill(part("workflow-question"), `${decision?.question ?? "It is not known whether a write took effect"}.`);
  part("workflow-retry").hidden = !isInDoubt && !writes?.some(({ outcome }) => outcome === "refused");
  part("workflow-skip").hidden = !isInDoubt;
  field("workflow-continue").disabled = Boolean(decision || index);
  const reads = awaits?.length ? `From here on, it reads ${awaits.join(", ")}.` : "";
  fill(part("workflow-awaits"), index ? "This is one item's workflow. Continue the graph that called it." : reads);
  fill(
    part("workflow-contents"),
    problem && el("p.problem", {}, problem),
    writes && section("Writes on record", writeList(writes)),
    model && section("Saved model", el("div.sheet", {}, jsonBlock(model))),
    last_answer && section("Last answer", el("div.sheet", {}, jsonBlock(last_answer))),
    Boolean(runs?.length) && section("Runs", el("div.list", {}, runs?.map(runRow))),
  );
}

/** @param {Write[]} writes */
function writeList(writes) {
  return el("dl.values", {}, writes.map(({ call, node, outcome }) => el("div", {}, el("dt", {}, `${call} (${node})`), el("dd", {}, outcome))));
}

/** @param {NonNullable<Workflow["runs"]>[number]} run */
function runRow({ run_id, status, ok, started, code }) {
  const cells = [icon(ok ? "ok" : "error"), el("b", {}, `Answered ${status}`), el("span", {}, code), el("small", {}, timeOf(started))];
  return el(`button.row.${ok ? "ok" : "error"}`, { onclick: () => openRun(run_id) }, cells);
}

/**
 * @param {string} action
 * @param {Record<string, string>} given
 * @param {(answer: any) => [string, ...unknown[]]} describe the tone and the contents of the notice, if it went well
 */
async function act(action, given, describe) {
  const [actions, asked] = [part("workflow-actions"), chosen];
  if (!asked || actions.ariaBusy === "true") return;
  actions.ariaBusy = "true";
  const answer = await ask(action, { scope, graph_id: asked.graph_id, cid: asked.cid, ...given });
  actions.ariaBusy = "false";
  const [tone, ...contents] = answer.ok ? describe(answer) : ["error", el("p", {}, answer.message)];
  if (isChosen(asked)) fill(part("workflow-result"), el(`div.notice.${tone}`, {}, contents));
  emit("workflows");
}

function continueWorkflow() {
  if (field("workflow-continue").disabled) return;
  act("continue_workflow", { body: field("workflow-body").value }, ({ run, answer }) => {
    const { tone, symbol, title } = verdictOf(run);
    return [tone, el("header", {}, icon(symbol), el("b", {}, title)), jsonBlock(answer)];
  });
}

/**
 * @param {string} action
 * @param {string} outcome
 */
function steer(action, outcome) {
  const given = { index: chosen?.index ?? "", action, answer: action === "skip" ? field("workflow-answer").value : "" };
  act("steer", given, ({ not_undone }) => ["hint", el("p", {}, outcome), not_undone && [el("p", {}, "These writes stand:"), writeList(not_undone)]]);
}

async function retry() {
  const risk = "The next call sends the write again. If it did take effect before, it is then made twice.";
  if (await confirmed("Send it again?", "Retry", risk)) steer("retry", "Continue repeats the call, and sends the write again.");
}

async function cancel() {
  const effect = `${chosen?.cid} can then not be continued. Nothing that it has done is undone.`;
  if (await confirmed("Cancel this workflow?", "End it", effect)) steer("cancel", "It is cancelled.");
}
