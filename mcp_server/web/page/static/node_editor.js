// Editing one node's definition. Unsaved text is never thrown away, and never saved over a change unseen.

import { focusCanvas } from "./canvas.js";
import { showCode, startCodeEditor, typedCode } from "./code_editor.js";
import { byId, el, fill } from "./dom.js";
import { ask } from "./link.js";
import { emit, goTo, on, set, state } from "./state.js";
import { fitHeight, isSubmitKey, succeeded, toast } from "./widgets.js";

const editor = byId("node-editor");
const [nameField, textField] = [byId("node-name"), byId("node-text")];
const forms = { script: byId("as-script"), json: byId("as-json") };
const unsaved = new Map(); // by key: {base, form, name, text, code}, where base is the node that the edit began from
let node = null; // as the server last gave it
let preferredForm = "script";
let setAside = []; // unsaved edits whose node has gone, each with the name of its graph
let lastScene = null;
let saving = Promise.resolve();

export function startNodeEditor() {
  startCodeEditor();
  editor.addEventListener("input", noteEdit);
  editor.addEventListener("keydown", (event) => isSubmitKey(event) && editor.requestSubmit());
  editor.addEventListener("submit", (event) => {
    event.preventDefault();
    if (document.activeElement === byId("node-save")) textField.focus({ preventScroll: true }); // the button is about to go
    saving = saving.then(() => save(node.key));
  });
  for (const [form, button] of Object.entries(forms)) {
    button.onclick = () => {
      preferredForm = form;
      edit(node);
    };
  }
  byId("node-revert").onclick = revert;
  byId("node-clip").onclick = async () => (await applyEdits()) && emit("clip", { ...node, json: node.json_with_code ?? node.json });
  on("scene", followNodes);
  byId("node-delete").onclick = remove;
  addEventListener("beforeunload", (event) => unsaved.size + setAside.length && event.preventDefault());
}

/** Applies all unsaved text, before something that would leave it out. If some is refused, shows why and returns false. */
export async function applyEdits() {
  await saving;
  for (const [key, { base }] of [...unsaved]) {
    const refusal = await save(key);
    if (!refusal) continue;
    goTo(base.name);
    toast(`Your edit of ${base.name} could not be applied, so nothing else was done. ${refusal}`, { failed: true });
    return false;
  }
  return true;
}

/** Unsaved text and the selection follow a rename. Text whose node or graph has gone is set aside, until that is back. */
function followNodes(scene) {
  const keys = new Set(scene.nodes.map(({ key }) => key));
  const isOtherGraph = lastScene && scene.name !== lastScene.name && lastScene.nodes.some(({ key }) => !keys.has(key));
  const renames = new Map(isOtherGraph ? [] : scene.renames);
  for (const [key, typed] of [...unsaved]) {
    if (keys.has(key) && !isOtherGraph) continue;
    unsaved.delete(key);
    const name = renames.get(key);
    if (name) unsaved.set(name.toLowerCase(), renamed(typed, name));
    else setAside.push({ graph: lastScene.name, typed });
  }
  for (const each of setAside) {
    const { key } = each.typed.base;
    if (each.graph === scene.name && keys.has(key) && !unsaved.has(key)) unsaved.set(key, each.typed);
  }
  setAside = setAside.filter(({ typed }) => unsaved.get(typed.base.key) !== typed);
  lastScene = scene;
  showSetAside();
  if (renames.has(state.selected)) set("selected", renames.get(state.selected).toLowerCase());
}

function renamed(typed, name) {
  const base = { ...typed.base, key: name.toLowerCase(), name, isRenamed: true };
  return { ...typed, base, name: typed.name === typed.base.name ? name : typed.name };
}

function showSetAside() {
  const card = (each) => {
    const { base, text, code } = each.typed;
    const discard = () => {
      setAside = setAside.filter((other) => other !== each);
      showSetAside();
    };
    const about = el("p", {}, `${base.name} was deleted, or its graph replaced, before you applied this:`);
    return el("div.notice.warning", {}, about, code && el("pre", {}, code), el("pre", {}, text), el("div.buttons", {}, el("button", { onclick: discard }, "Discard")));
  };
  fill(byId("set-aside"), setAside.map(card));
}

export function edit(fresh) {
  if (fresh.key !== node?.key) fill(byId("node-error"));
  node = fresh;
  const typed = unsaved.get(node.key);
  if (typed?.base.isRenamed && typed.base.json === node.json && typed.base.code === node.code) typed.base = node;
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
  fill(byId("node-error"));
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
  byId("node-hint").hidden = form !== "script";
  fitHeight(textField);
}

function conflict(form) {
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
      el("button", { type: "button", onclick: () => save(node.key, node.version) }, "Overwrite with mine"),
    ),
  );
}

function revert() {
  unsaved.delete(node.key);
  fill(byId("node-error"));
  edit(node);
  textField.focus();
}

/** Resolves to the reason, if it was refused. */
async function save(key, version = unsaved.get(key)?.base.version) {
  const sent = unsaved.get(key);
  if (!sent) return;
  const { base, form, name, text, code } = sent;
  const answer = await ask("save_node", { name: base.name, version, new_name: name, form, text, code: code ?? "" });
  if (node.key === key) fill(byId("node-error"), !answer.ok && answer.message);
  if (!answer.ok) return answer.message;
  const typedSince = unsaved.get(base.key) ?? unsaved.get(answer.key);
  unsaved.delete(base.key);
  unsaved.delete(answer.key);
  if (typedSince && (typedSince.text !== text || typedSince.code !== code)) unsaved.set(answer.key, { ...typedSince, base: answer });
  if (node.key !== base.key && node.key !== answer.key) return;
  edit(answer);
  set("selected", answer.key);
}

async function remove() {
  const { key, name, version } = node;
  if (!succeeded(await ask("delete_node", { name, version }))) return;
  unsaved.delete(key);
  set("selected", null);
  focusCanvas();
  toast(`Deleted ${name}. Undo brings it back.`);
}
