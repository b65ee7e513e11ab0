// Completion in a node's definition: the console's suggestions, under the text area.

import { Choices } from "./choices.js";
import { complete, namesIn } from "./completion.js";
import { field, part } from "./fields.js";
import { on, state } from "./state.js";

const area = field("node-text");
const choices = new Choices(area, part("node-completions"), insert);
/** @type {object | null} */
let catalog = null;

export function startEditorCompletion() {
  on("catalog", (/** @type {object} */ loaded) => (catalog = loaded));
  area.addEventListener("input", (event) => (/** @type {InputEvent} */ (event).data?.length === 1 ? suggest() : choices.close()));
  area.addEventListener("click", () => choices.close());
  area.addEventListener("keydown", press);
}

/** @param {boolean} [isAsked] */
function suggest(isAsked = false) {
  const before = area.value.slice(0, area.selectionStart ?? 0);
  const isScript = part("as-script").ariaPressed === "true";
  choices.show(catalog && isScript ? complete(`update node\n${before}`, catalog, namesIn(state), isAsked) : []);
}

/** @param {{name: string, typed: string}} choice */
function insert({ name, typed }) {
  const caret = area.selectionStart ?? 0;
  area.setSelectionRange(caret - typed.length, caret);
  document.execCommand("insertText", false, name); // unlike setRangeText, it can be undone
  if (/[ =]$/.test(name)) suggest();
}

/** @param {KeyboardEvent} event */
function press(event) {
  if (event.isComposing) return;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) return choices.close();
  if (choices.press(event)) return event.stopPropagation(); // Escape closes the list, and not the editor too
  if (event.key === "Tab" && !event.shiftKey && choices.isOpen) choices.accept();
  else if (event.key === " " && event.ctrlKey) suggest(true);
  else return void (["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key) && choices.close());
  event.preventDefault();
}
