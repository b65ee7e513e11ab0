// What surrounds the picture: the graph's name, the search field, the run's verdict and the empty state.

import { focusCanvas } from "./canvas.js";
import { Choices } from "./choices.js";
import { byId, counted, el, fill, icon } from "./dom.js";
import { goTo, on, session, set, state } from "./state.js";
import { duration } from "./widgets.js";

export function startStage() {
  fill(byId("empty-session"), session);
  on("scene", describe);
  on("run", announce);
  byId("verdict").onclick = () => set("tab", "run");
  startSearch(byId("search"));
}

function describe({ name, purpose, nodes, drawing, revision }) {
  document.title = `${name || session} · MiniGraph`;
  fill(byId("graph-name"), name || (nodes.length ? "Untitled graph" : ""));
  fill(byId("graph-purpose"), purpose);
  fill(byId("graph-size"), `${counted(nodes.length, "node")} · revision ${revision}`);
  byId("empty").hidden = nodes.length > 0;
  byId("too-large").hidden = !nodes.length || Boolean(drawing);
  byId("stage").classList.toggle("bare", !nodes.length);
}

function announce(run) {
  const verdict = byId("verdict");
  verdict.hidden = !run;
  if (!run) return;
  const [tone, symbol, title, detail] = wording(run);
  verdict.className = tone;
  fill(verdict, icon(symbol), el("b", {}, title), el("span", {}, detail));
}

function wording({ state: outcome, stale, problem, warnings, steps, took_ms }) {
  if (outcome === "running") return ["running", "play", "Running…", ""];
  if (stale) return ["stale", "undo", "Edited since the last run", ""];
  if (outcome === "ok") {
    const detail = [counted(steps, "step"), duration(took_ms), warnings.length && counted(warnings.length, "warning")];
    const tone = warnings.length ? "warning" : "ok";
    return [tone, tone, "Completed", detail.filter(Boolean).join(" · ")];
  }
  const place = problem.node ? ` at ${problem.node}` : "";
  return ["error", "error", ...(outcome === "stalled" ? [`Stalled${place}`, ""] : [`Failed${place}`, problem.code])];
}

function startSearch(field) {
  const choices = new Choices(field, byId("search-results"), ({ name }) => {
    field.value = "";
    goTo(name);
    focusCanvas();
  });
  field.addEventListener("input", () => choices.show(matching(field.value.trim().toLowerCase()), 0));
  field.addEventListener("keydown", (event) => choices.press(event) || (event.key === "Escape" && focusCanvas()));
}

/** Names that start with the text, then those that hold it, then nodes whose caption does. */
function matching(text) {
  if (!text) return [];
  const rank = ({ key, caption }) =>
    [key === text, key.startsWith(text), key.includes(text), caption.toLowerCase().includes(text)].indexOf(true);
  const found = (state.scene?.nodes ?? []).filter((node) => rank(node) >= 0);
  return found.sort((a, b) => rank(a) - rank(b)).map(({ name, caption }) => ({ name, about: caption }));
}
