// The list of recent runs, any of which can take the place of the last one all over the page.

import { el, fill, icon } from "./dom.js";
import { part } from "./fields.js";
import { ask } from "./link.js";
import { on, set, state } from "./state.js";
import { timeOf, verdictOf } from "./verdict.js";
import { latest, section, succeeded } from "./widgets.js";

/** @typedef {import("./verdict.js").Run} Run */

const KINDS = { dry: "", execute: "one node", test: "test", deployed: "deployed", async: "started by another" };
const POLL_MS = 5000; // calls of the deployed graph belong to no session, so nothing announces them

const refresh = latest(
  () => ask("runs"),
  (/** @type {{ok: boolean, runs: Run[]}} */ { ok, runs }) => ok && JSON.stringify(runs) !== JSON.stringify(state.runs) && set("runs", runs),
);

export function startRecentRuns() {
  on("server:run server:lines tab", refresh);
  on("run runs", show);
  setInterval(() => state.tab === "run" && !document.hidden && refresh(), POLL_MS);
}

/** @param {string} id */
export async function openRun(id) {
  const answer = await ask("open_run", { run: id });
  if (!succeeded(answer)) return;
  set("view", "build");
  set("run", { ...answer.run, opened: true });
  set("tab", "run");
}

function show() {
  const list = part("recent-runs");
  const hadFocus = list.contains(document.activeElement);
  fill(list, state.runs.length > 0 && section("Recent runs", el("div.list", {}, state.runs.map(row))));
  if (hadFocus) /** @type {HTMLElement | null} */ (list.querySelector("[aria-current]"))?.focus({ preventScroll: true });
}

/** @param {Run} run */
function row(run) {
  const { tone, symbol, title } = verdictOf(run);
  const about = [KINDS[run.kind], run.stale && "other version"].filter(Boolean).join(" · ");
  return el(
    `button.row.${tone}`,
    { "aria-current": run.id === state.run?.id && "true", onclick: () => openRun(run.id) },
    icon(symbol),
    el("b", {}, title),
    el("span", {}, about),
    el("small", {}, timeOf(run.started_ms)),
  );
}
