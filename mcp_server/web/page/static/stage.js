// What surrounds the picture: the graph's name, the search field, the run's verdict and the empty state.

import { focusCanvas } from "./canvas.js";
import { Choices } from "./choices.js";
import { byId, counted, el, fill, icon } from "./dom.js";
import { emit, goTo, on, session, set, state } from "./state.js";
import { verdictOf } from "./verdict.js";

export function startStage() {
  fill(byId("empty-session"), session);
  on("scene", describe);
  on("run runs", () => announce(state.run));
  byId("verdict").onclick = () => {
    set("tab", "run");
    const place = state.run.problem?.node ?? state.run.pause?.node;
    if (place) emit("reveal", place.toLowerCase());
  };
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

function wording(run) {
  if (run.stale) return ["stale", "undo", run.opened ? "A run of another version" : "Edited since the last run", ""];
  const { tone, symbol, title, detail } = verdictOf(run);
  const others = state.runs.filter(({ id, stale, kind }) => id !== run.id && !stale && kind === "dry");
  const failed = tone === "ok" && !run.opened && others.filter(({ status }) => status >= 400).length;
  return failed ? ["warning", "warning", `${title}, but ${counted(failed, "earlier run")} failed`, ""] : [tone, symbol, title, detail];
}

function startSearch(field) {
  const choices = new Choices(field, byId("search-results"), ({ name }) => {
    field.value = "";
    goTo(name);
    focusCanvas();
  });
  field.addEventListener("input", () => choices.show(matching(field.value.trim().toLowerCase()), 0, field.value.trim() && "No node has that."));
  field.addEventListener("keydown", (event) => choices.press(event) || (event.key === "Escape" && focusCanvas()));
}

/** Names that start with the text, then those that hold it, then nodes whose caption or lines hold all its words. */
function matching(text) {
  if (!text) return [];
  const words = text.split(/\s+/);
  const holdsAll = (...parts) => words.every((word) => parts.some((part) => part.toLowerCase().includes(word)));
  const rank = ({ key, caption, lines }) =>
    [key === text, key.startsWith(text), holdsAll(key), holdsAll(key, caption), holdsAll(key, caption, ...lines)].indexOf(true);
  const about = ({ key, caption, lines }) => (holdsAll(key, caption) ? caption : (lines.find((line) => holdsAll(line)) ?? caption));
  const found = (state.scene?.nodes ?? []).map((node) => [rank(node), node]).filter(([place]) => place >= 0);
  return found.sort(([a], [b]) => a - b).map(([, node]) => ({ name: node.name, about: about(node) }));
}
