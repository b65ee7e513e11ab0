// Editing one node's definition. Unsaved text is never thrown away, and never saved over a change unseen.

import { showCode, startCodeEditor, typedCode } from "./code_editor.js";
import { byId, el, fill } from "./dom.js";
import { ask } from "./link.js";
import { emit, set } from "./state.js";
import { fitHeight, isSubmitKey, succeeded, toast } from "./widgets.js";

const editor = byId("node-editor");
const [nameField, textField] = [byId("node-name"), byId("node-text")];
const forms = { script: byId("as-script"), json: byId("as-json") };
const unsaved = new Map(); // by key: {base, form, name, text, code}, where base is the node that the edit began from
let node = null; // as the server last gave it
let preferredForm = "script";

export function startNodeEditor() {
  startCodeEditor();
  editor.addEventListener("input", noteEdit);
  editor.addEventListener("keydown", (event) => isSubmitKey(event) && editor.requestSubmit());
  editor.addEventListener("submit", (event) => {
    event.preventDefault();
    save();
  });
  for (const [form, button] of Object.entries(forms)) {
    button.onclick = () => {
      preferredForm = form;
      edit(node);
    };
  }
  byId("node-revert").onclick = revert;
  byId("node-clip").onclick = () => emit("clip", { ...node, json: node.json_with_code ?? node.json });
  byId("node-delete").onclick = remove;
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
}

/** The node that a person was editing when it was deleted, so that the text can still be copied. */
export function orphan(key) {
  return unsaved.has(key) ? { ...unsaved.get(key).base, version: null, run: null } : null;
}

export function edit(fresh) {
  if (fresh.key !== node?.key) fill(byId("node-error"));
  node = fresh;
  const { base, name, text, code } = current();
  if (nameField.value !== name) nameField.value = name;
  if (textField.value !== text) textField.value = text;
  showCode(code, code !== base.code);
  showStatus();
}

function current() {
  const form = node.script === null ? "json" : preferredForm;
  return unsaved.get(node.key) ?? { base: node, form, name: node.name, text: node[form], code: node.code };
}

function noteEdit() {
  const { base, form } = current();
  const [name, text, code] = [nameField.value, textField.value, typedCode()];
  if (name === base.name && text === base[form] && code === base.code) unsaved.delete(node.key);
  else unsaved.set(node.key, { base, form, name, text, code });
  edit(node);
}

function showStatus() {
  const { base, form } = current();
  const isEdited = unsaved.has(node.key);
  const isOvertaken = base.version !== node.version;
  for (const [name, button] of Object.entries(forms)) {
    button.ariaPressed = name === form;
    button.disabled = name !== form && (isEdited || node[name] === null);
  }
  const losses = node.script_loses.join(" ");
  fill(byId("node-loses"), losses && `Shown as JSON, because a script would change it. ${losses}`);
  byId("node-save").disabled = !isEdited || isOvertaken;
  byId("node-revert").disabled = !isEdited;
  fill(byId("node-conflict"), isOvertaken && conflict(form));
  fitHeight(textField);
}

function conflict(form) {
  if (node.version === null) return el("div.notice.warning", {}, el("p", {}, "This node has been deleted or renamed."));
  return el(
    "div.notice.warning",
    {},
    el("p", {}, "Someone else has changed this node while you were editing. It now reads:"),
    node.code && el("pre", {}, node.code),
    el("pre", {}, node[form] ?? node.json),
    el(
      "div.buttons",
      {},
      el("button", { type: "button", onclick: revert }, "Take theirs"),
      el("button", { type: "button", onclick: () => save(node.version) }, "Overwrite with mine"),
    ),
  );
}

function revert() {
  unsaved.delete(node.key);
  fill(byId("node-error"));
  if (node.version === null) return set("selected", null);
  edit(node);
  textField.focus();
}

async function save(version = current().base.version) {
  const sent = unsaved.get(node.key);
  if (!sent) return;
  const { base, form, name, text, code } = sent;
  const answer = await ask("save_node", { name: base.name, version, new_name: name, form, text, code: code ?? "" });
  fill(byId("node-error"), !answer.ok && answer.message);
  if (!answer.ok) return;
  const typedSince = unsaved.get(base.key);
  unsaved.delete(base.key);
  if (typedSince && typedSince !== sent) unsaved.set(answer.key, { ...typedSince, base: answer });
  if (node.key !== base.key) return;
  edit(answer);
  set("selected", answer.key);
}

async function remove() {
  const { key, name, version } = node;
  if (!succeeded(await ask("delete_node", { name, version: version ?? "" }))) return;
  unsaved.delete(key);
  set("selected", null);
  toast(`Deleted ${name}. Undo brings it back.`);
}
