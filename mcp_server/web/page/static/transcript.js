// The console's log: every command in the session, whoever gave it, and what it said.

import { byId, counted, el, fill, icon } from "./dom.js";
import { on } from "./state.js";
import { jsonBlock } from "./widgets.js";

const ENTRIES_KEPT = 400;
const STEPS_KEPT = 1000;
const FOLDED_FROM = 16; // lines

const log = byId("log");
let entry = null; // the latest command, to which output is added

export function startTranscript() {
  on("server:lines", ({ lines, missed }) =>
    keepingToEnd(lines.some(({ mine }) => mine), () => {
      if (missed) divide(`${counted(missed, "earlier line")} not kept`);
      lines.forEach(add);
    }),
  );
  on("restarted", () => keepingToEnd(false, () => divide("The server has restarted")));
  byId("clear-log").onclick = () => {
    fill(log);
    entry = null;
  };
}

/** Someone who has scrolled up to read is left there. */
function keepingToEnd(always, change) {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 60;
  change();
  while (log.childElementCount > ENTRIES_KEPT) log.firstChild.remove();
  if (always || wasAtEnd) log.scrollTop = log.scrollHeight;
}

function divide(text) {
  log.append(el("p.divider", {}, text));
  entry = null;
}

function add({ tone, text, mine }) {
  if (tone === "command" || !entry) entry = log.appendChild(el(mine ? "div.entry.mine" : "div.entry"));
  if (tone === "command") entry.append(el("header", {}, el("code", {}, text.slice(2)), el("span", {}, mine ? "you" : "agent")));
  else if (tone === "step") addStep(text);
  else {
    const block = tone === "result" ? jsonBlock(text) : el(tone === "error" ? "pre.error" : "pre", {}, text.trimEnd());
    entry.append(mine || tone === "error" ? block : folded(block, text.split("\n").length));
  }
}

function folded(block, lines) {
  return lines < FOLDED_FROM ? block : el("details", {}, summary(counted(lines, "line")), block);
}

function summary(text) {
  return el("summary", {}, icon("next"), el("span", {}, text));
}

/** A run says two lines for each node, which would bury all else. */
function addStep(text) {
  const last = entry.lastChild;
  const walk = last?.matches(".walk") ? last : entry.appendChild(el("details.walk", { "data-steps": 0 }, summary(""), el("pre")));
  if (text.startsWith("Walk to")) walk.dataset.steps++;
  if (walk.lastChild.childNodes.length < STEPS_KEPT) walk.lastChild.append(`${text}\n`);
  const steps = Number(walk.dataset.steps);
  fill(walk.querySelector("span"), steps ? `Walked ${counted(steps, "step")}` : "Made an instance");
}
