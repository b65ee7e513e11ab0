// Nodes clipped for use in any graph. They are kept in the browser.

import { byId, el, fill, icon } from "./dom.js";
import { ask } from "./link.js";
import { on, recall, remember, set } from "./state.js";
import { blank, jsonBlock, succeeded, toast } from "./widgets.js";

export function startShelf() {
  on("clip", ({ name, skill, json }) => {
    if (store([{ name, skill, json }, ...without({ name, json })])) toast(`${name} is on the shelf.`);
  });
  addEventListener("storage", show); // another tab has clipped something
  show();
}

function without(clip) {
  return recall("shelf", []).filter(({ name, json }) => name !== clip.name || json !== clip.json);
}

function store(clips) {
  const isStored = remember("shelf", clips);
  if (!isStored) toast("This browser's storage is full or switched off, so the shelf is unchanged.", { failed: true });
  show();
  return isStored;
}

function show() {
  const clips = recall("shelf", []);
  const empty = blank("clip", "The shelf is empty", "Select a node and press Clip to keep a copy for other graphs.");
  fill(byId("panel-shelf"), clips.length ? clips.map(card) : empty);
}

function card(clip) {
  const discard = () => {
    store(without(clip));
    byId("tab-shelf").focus();
  };
  return el(
    "article.clip",
    {},
    el(
      "header",
      {},
      el("b", {}, clip.name),
      el("button", { "aria-label": `Add ${clip.name} to the graph`, onclick: () => paste(clip) }, icon("plus"), "Add"),
      el("button.plain", { "aria-label": `Take ${clip.name} off the shelf`, onclick: discard }, icon("trash")),
    ),
    el("details", {}, el("summary", {}, icon("next"), clip.skill ?? "no skill"), jsonBlock(clip.json)),
  );
}

async function paste({ name, json }) {
  const answer = await ask("paste_node", { name, text: json });
  if (!succeeded(answer)) return;
  set("selected", answer.name.toLowerCase());
  toast(`Added ${answer.name}.`);
}
