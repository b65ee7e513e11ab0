// The console's input: several lines, history and completion.

import { Choices } from "./choices.js";
import { complete, namesIn } from "./completion.js";
import { byId, fill } from "./dom.js";
import { ask, lookUp } from "./link.js";
import { applyEdits } from "./node_editor.js";
import { on, recall, remember, state } from "./state.js";
import { fitHeight, isSubmitKey, succeeded } from "./widgets.js";

const HISTORY_KEPT = 200;
const OPENS_A_BLOCK = /^\s*(create|update|instantiate)\b/i;
const INSIDE_PYTHON = /^\s*python\s*=\s*'''(?![^]*''')/m;

const field = byId("prompt");
const choices = new Choices(field, byId("completions"), insert);
const history = recall("history", []);
let position = history.length;
let unsent = ""; // what was typed before going back in history
let catalog = null;
let graphs = [];

export function startPrompt() {
  on("catalog", (loaded) => (catalog = loaded));
  field.addEventListener("focus", async () => {
    const { exports = [], deployments = [], examples = [] } = await lookUp("library");
    graphs = [...exports, ...deployments, ...examples].map(({ name }) => name);
  });
  field.addEventListener("input", () => {
    adjust();
    suggest();
  });
  field.addEventListener("keydown", press);
  byId("send").onclick = send;
}

function suggest(evenIfEmpty = false) {
  const before = field.value.slice(0, field.selectionStart);
  const isWanted = (before.trim() || evenIfEmpty) && !INSIDE_PYTHON.test(before);
  choices.show(catalog && isWanted ? complete(before, catalog, { ...namesIn(state), graphs }, evenIfEmpty) : []);
}

function insert({ name, typed }) {
  field.setRangeText(name, field.selectionStart - typed.length, field.selectionStart, "end");
  adjust();
  if (/[ =]$/.test(name)) suggest();
}

function press(event) {
  if (event.isComposing || choices.press(event)) return;
  const { value, selectionStart } = field;
  if (event.key === "Tab" && !event.shiftKey && choices.isOpen) choices.accept();
  else if ((event.key === " " && event.ctrlKey) || (event.key === "Tab" && !event.shiftKey && value)) suggest(true);
  else if (isSubmitKey(event) || (event.key === "Enter" && !event.shiftKey && isFinished())) send();
  else if (event.key === "ArrowUp" && (isRecalled() || !value.slice(0, selectionStart).includes("\n"))) browse(-1);
  else if (event.key === "ArrowDown" && !value.slice(selectionStart).includes("\n")) browse(1);
  else return;
  event.preventDefault();
}

/** A command of several lines ends with an empty one, outside any ''' quotes. */
function isFinished() {
  const { value, selectionStart } = field;
  if (!OPENS_A_BLOCK.test(value)) return true;
  return selectionStart === value.length && value.endsWith("\n") && value.split("'''").length % 2 === 1;
}

function isRecalled() {
  return field.value === history[position] && field.selectionStart === field.value.length;
}

function browse(step) {
  if (position + step < 0 || position + step > history.length) return;
  if (position === history.length) unsent = field.value;
  position += step;
  put(history[position] ?? unsent);
}

async function send() {
  const text = field.value.trim();
  if (!text) return;
  if (history.at(-1) !== text) history.push(text);
  position = history.length;
  remember("history", history.slice(-HISTORY_KEPT));
  if (/^run$/i.test(text) && !(await applyEdits())) return;
  put("");
  const answer = await ask("command", { text });
  if (field.value) return void succeeded(answer);
  if (!succeeded(answer) || answer.failed) put(text); // to be mended, not typed again
  else if (!answer.failed && /^edit\b/i.test(text)) put(answer.said.trimEnd());
}

function put(text) {
  field.value = text;
  choices.close();
  adjust();
}

function adjust() {
  fitHeight(field);
  const hint = OPENS_A_BLOCK.test(field.value) ? "An empty line or Ctrl+Enter sends" : "Tab completes · ↑ history";
  fill(byId("prompt-hint"), hint);
}
