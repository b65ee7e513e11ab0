// The code of a Python step: a text area with invisible text, laid over a coloured copy with line numbers.

import { pythonPieces } from "./python_colours.js";

const INDENT = "    ";
const NAMED_LINE = /\bLine (\d+) of the code|\(line (\d+): /;

const field = /** @type {HTMLTextAreaElement} */ (document.getElementById("node-code"));
const colours = /** @type {HTMLElement} */ (document.getElementById("code-colours"));
const numbers = /** @type {HTMLElement} */ (document.getElementById("code-numbers"));
const section = /** @type {HTMLElement} */ (document.getElementById("node-python"));

/** @type {Map<number, string>} the severity of the worst notice about each line */
let marks = new Map();

export function startCodeEditor() {
  field.addEventListener("keydown", press);
}

/** @returns {string | null} what the person sees, or null if the node has no code */
export function typedCode() {
  return section.hidden ? null : field.value;
}

/**
 * @param {string | null} code
 * @param {boolean} isEdited whether it differs from the code that the marks are about
 */
export function showCode(code, isEdited) {
  section.hidden = code === null;
  if (code === null) return;
  if (field.value !== code) field.value = code;
  // The last line break gives an empty last line its height.
  colours.replaceChildren(...pythonPieces(code).map(({ text, kind }) => element("span", kind, text)), "\n");
  const markOf = (/** @type {number} */ line) => (isEdited ? "" : (marks.get(line) ?? ""));
  numbers.replaceChildren(...code.split("\n").map((_, at) => element("div", markOf(at + 1), String(at + 1))));
}

/**
 * Call it before `showCode`.
 * @param {{severity: string, message: string}[]} notices the worst first
 */
export function markLines(notices) {
  marks = new Map();
  for (const { severity, message } of notices) {
    const found = NAMED_LINE.exec(message);
    const line = found && Number(found[1] ?? found[2]);
    if (line && !marks.has(line)) marks.set(line, severity);
  }
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {string} text
 */
function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/**
 * Tab indents, so Escape is the way out for the keyboard: the panel hands the focus back to the graph.
 * @param {KeyboardEvent} event
 */
function press(event) {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const { value, selectionStart, selectionEnd } = field;
  const lineStart = value.slice(0, selectionStart).lastIndexOf("\n") + 1;
  const before = value.slice(lineStart, selectionStart);
  if (event.key === "Enter") {
    type(`\n${before.slice(0, before.length - before.trimStart().length)}${/:\s*$/.test(before) ? INDENT : ""}`);
  } else if (event.key === "Tab" && (event.shiftKey || selectionStart < selectionEnd)) {
    shiftLines(lineStart, event.shiftKey);
  } else if (event.key === "Tab") {
    type(INDENT);
  } else {
    return;
  }
  event.preventDefault();
}

/**
 * @param {number} start where the first selected line starts
 * @param {boolean} outwards
 */
function shiftLines(start, outwards) {
  const { value, selectionStart, selectionEnd } = field;
  const lineEnd = value.indexOf("\n", Math.max(selectionEnd - 1, selectionStart));
  const lines = value.slice(start, lineEnd < 0 ? undefined : lineEnd);
  const shifted = outwards ? lines.replace(/^(?: {1,4}|\t)/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
  if (shifted === lines) return;
  field.setSelectionRange(start, start + lines.length);
  type(shifted);
  const caret = Math.max(start, selectionStart + shifted.length - lines.length);
  if (selectionStart === selectionEnd) field.setSelectionRange(caret, caret);
  else field.setSelectionRange(start, start + shifted.length);
}

/**
 * Only `execCommand` keeps the change in the browser's undo history.
 * @param {string} text takes the place of the selection
 */
function type(text) {
  document.execCommand(text ? "insertText" : "delete", false, text);
}
