// The console's log: every command in the session, whoever gave it, and what it said.

import { byId, counted, el, fill, icon } from "./dom.js";
import { on } from "./state.js";
import { jsonBlock } from "./widgets.js";

const ENTRIES_KEPT = 400;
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
  for (const earlier of log.children) delete earlier.dataset.command; // a new server numbers its commands afresh
  log.append(el("p.divider", {}, text));
  entry = null;
}

function add({ tone, text, mine, command }) {
  if (tone !== "command") entry = log.querySelector(`[data-command="${command || "none"}"]`) ?? (command ? null : entry);
  if (tone === "command" || !entry) entry = log.appendChild(el(mine ? "div.entry.mine" : "div.entry", { "data-command": command }));
  if (tone === "command") entry.append(el("header", {}, el("code", {}, text.slice(2)), el("span", {}, mine ? "you" : "agent")));
  else if (tone === "walk") addWalk(text);
  else if (tone === "step") entry.append(el("pre.step", {}, text));
  else {
    const block = tone === "result" ? jsonBlock(text) : el(["error", "warning"].includes(tone) ? `pre.${tone}` : "pre", {}, text.trimEnd());
    entry.append(mine || tone === "error" ? block : folded(block, text.split("\n").length));
  }
}

function folded(block, lines) {
  return lines < FOLDED_FROM ? block : el("details", {}, summary(counted(lines, "line")), block);
}

function summary(text) {
  return el("summary", {}, icon("next"), el("span", {}, text));
}

function addWalk({ steps, lines }) {
  const before = [];
  while (entry.lastChild?.matches(".step")) before.unshift(entry.removeChild(entry.lastChild).textContent);
  const unshown = steps - lines.filter((line) => line.startsWith("Walk to")).length;
  const text = [...before, ...lines, ...(unshown ? [`… and ${counted(unshown, "more step")}`] : [])].join("\n");
  entry.append(el("details.walk", {}, summary(`Walked ${counted(steps, "step")}`), el("pre", {}, text)));
}
