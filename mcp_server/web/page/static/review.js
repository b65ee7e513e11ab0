// The Review view: what the draft changes, what that does to the answers, and whether the tests hold.

import { obstacles, showDeploying, startDeploying } from "./deploying.js";
import { counted, el, fill, icon } from "./dom.js";
import { part } from "./fields.js";
import { ask } from "./link.js";
import { openRun } from "./recent_runs.js";
import { drawReview, revealInReview, startReviewPicture } from "./review_picture.js";
import { on, state } from "./state.js";
import { blank, jsonBlock, latest, section } from "./widgets.js";

/** @typedef {{node: string, change: string, was?: string, lines?: {was?: string, now?: string}[]}} NodeChange */
/** @typedef {{source: string, target: string, change: string}} ConnectionChange */
/** @typedef {{path: string, was: string | null, now: string | null}} Difference */
/** @typedef {{kind: string, name: string, input: string, differences: Difference[], calls: string[]}} ChangedAnswer */
/**
 * @typedef {object} Tests
 * @property {number} passed
 * @property {number} failed
 * @property {{name: string, passed: boolean, reasons: string[]}[]} cases
 * @property {{reached: number, total: number, unreached: Unreached}} coverage
 */
/**
 * @typedef {object} Unreached
 * @property {string[]} nodes
 * @property {{node: string, condition: string, branch: string, target: string}[]} branches
 * @property {{node: string, handler: string}[]} exceptions
 */
/**
 * @typedef {object} Review
 * @property {boolean} ok
 * @property {string} [message]
 * @property {string} graph_id
 * @property {number} revision
 * @property {string} against
 * @property {boolean} changed
 * @property {NodeChange[]} nodes
 * @property {ConnectionChange[]} connections
 * @property {{change: string, text: string}[]} contract
 * @property {{change: string, text: string}[]} effects
 * @property {{played: number, changed: ChangedAnswer[], not_played: {name: string, reason: string}[], unreached: {node: string, line: string}[]}} answers
 * @property {Tests} [tests]
 * @property {{graph_id: string, reasons: string[]}[]} broken_callers
 * @property {string} [deploying]
 * @property {{version: number, deployed_ms: number, by?: string, current: boolean, restores?: number}[]} versions
 * @property {{width: number, height: number, root: [string, object]} | null} drawing
 * @property {{key: string, kind: string, knowledge: boolean}[]} boxes
 */

const refresh = latest(() => {
  part("review-view").ariaBusy = "true";
  return ask("review");
}, show);

export function startReview() {
  startReviewPicture(showChange);
  startDeploying();
  on("view scene deployed server:lines", () => state.view === "review" && state.scene && refresh());
}

/** @param {Review} review */
function show(review) {
  part("review-view").ariaBusy = "false";
  showDeploying(review);
  drawReview(review.ok ? review : null);
  if (!review.ok) return fill(part("review-report"), blank("search", "Nothing to review", review.message));
  const { nodes, connections, contract, effects, changed } = review;
  fill(
    part("review-report"),
    obstacles(review).map(({ tone, text }) => note(tone, text)),
    changed && answersSection(review.answers),
    contract.length + effects.length > 0 && section("Contract and effects", el("ul.facts", {}, [...effects, ...contract].map(fact))),
    changed && section("Changes", nodes.map(nodeChange), connections.length > 0 && el("ul.facts", {}, connections.map(connectionChange))),
    testsSection(review.tests),
  );
}

/**
 * @param {string} tone
 * @param {string} text
 */
function note(tone, text) {
  return el(`div.notice.${tone}`, {}, el("p", {}, text));
}

/** @param {{change: string, text: string}} fact */
function fact({ change, text }) {
  return el("li", {}, el("span.pill", { "data-change": change }, change), el("span", {}, text));
}

/** @param {ConnectionChange} connection */
function connectionChange({ source, target, change }) {
  return fact({ change, text: `${source} → ${target}` });
}

/** @param {NodeChange} node */
function nodeChange({ node, change, was, lines = [] }) {
  const pair = (/** @type {{was?: string, now?: string}} */ line) => [line.was && el("del", {}, line.was), line.now && el("ins", {}, line.now)];
  return el(
    "article.change",
    { "data-key": node.toLowerCase(), tabindex: -1 },
    el("header", {}, el("span.pill", { "data-change": change }, change), was && `${was} →`, nodeButton(node)),
    lines.length > 0 && el("pre", {}, lines.map(pair)),
  );
}

/** @param {string} name */
function nodeButton(name) {
  return el("button.chip", { onclick: () => revealInReview(name.toLowerCase()) }, name);
}

/** @param {string} key */
function showChange(key) {
  /** @type {HTMLElement | null} */ (document.querySelector(`.change[data-key="${CSS.escape(key)}"]`))?.focus();
}

/** @param {Review["answers"]} answers */
function answersSection({ played, changed, not_played, unreached }) {
  const none = played ? "Every answer is the same as before." : "There is no saved test or recorded run to compare, so nothing is known.";
  return section(
    ["Answers that change", played > 0 && el("span", {}, `${changed.length} of ${played} played`)],
    changed.length ? changed.map(changedAnswer) : el("p.quiet", {}, none),
    folded(`${counted(unreached.length, "changed line")} that none of them reached`, unreached.map(({ node, line }) => [nodeButton(node), el("code", {}, line)])),
    folded(`${not_played.length} could not be played`, not_played.map(({ name, reason }) => [el("b", {}, name), reason])),
  );
}

/** @param {ChangedAnswer} answer */
function changedAnswer({ kind, name, input, differences, calls }) {
  const row = (/** @type {Difference} */ { path, was, now }) =>
    el("div", {}, el("dt", {}, path), el("dd", {}, el("del", {}, was ?? "nothing"), " → ", el("ins", {}, now ?? "nothing")));
  const origin = kind === "run" ? el("button.link", { onclick: () => openRun(name) }, "A recorded run") : el("b", {}, `Test: ${name}`);
  return el(
    "article.answer",
    {},
    el("header", {}, origin),
    el("div.given", {}, el("span.quiet", {}, "For"), jsonBlock(input)),
    differences.length > 0 && el("dl.values", {}, differences.map(row)),
    calls.map((sentence) => el("p", {}, sentence)),
  );
}

/** @param {Tests | undefined} tests */
function testsSection(tests) {
  if (!tests) return section("Tests", el("p.quiet", {}, "This graph has no saved tests. Ask your agent to write some."));
  const { reached, total, unreached } = tests.coverage;
  const row = (/** @type {Tests["cases"][number]} */ { name, passed, reasons }) =>
    el(`li.${passed ? "ok" : "error"}`, {}, icon(passed ? "ok" : "error"), el("span.unseen", {}, passed ? "passed" : "failed"), el("div", {}, name, reasons.map((reason) => el("pre", {}, reason))));
  const gaps = [
    ...unreached.nodes.map((node) => [nodeButton(node)]),
    ...unreached.branches.map(({ node, condition, branch, target }) => [nodeButton(node), el("code", {}, `IF ${condition}, ${branch} ${target}`)]),
    ...unreached.exceptions.map(({ node, handler }) => [nodeButton(node), `on error, to ${handler}`]),
  ];
  return section(
    ["Tests", el("span", {}, `${tests.passed} passed · ${tests.failed} failed`)],
    el("ul.facts", { id: "review-tests" }, tests.cases.toSorted((a, b) => Number(a.passed) - Number(b.passed)).map(row)),
    gaps.length ? folded(`They reach ${reached} of ${total} nodes and branches. Not reached:`, gaps) : el("p.quiet", {}, "They reach every node and branch."),
  );
}

/**
 * @param {string} title
 * @param {unknown[][]} rows
 */
function folded(title, rows) {
  const list = el("ul.facts", {}, rows.map((row) => el("li", {}, row)));
  return rows.length > 0 && el("details", { open: rows.length <= 5 }, el("summary", {}, icon("next"), title), list);
}
