// The draft in Mercury's file format, and downloads of it and its pictures.

import { byId, el, fill } from "./dom.js";
import { ask } from "./link.js";
import { applyEdits } from "./node_editor.js";
import { on, session, state } from "./state.js";
import { jsonBlock, latest, succeeded, toast } from "./widgets.js";

const SUFFIXES = { json: "json", svg: "svg", mermaid: "mmd" };

const refresh = latest(
  () => ask("graph_text", { form: "json" }),
  ({ ok, text, message }) => fill(byId("json-text"), ok ? jsonBlock(text) : el("p.problem", {}, message)),
);

export function startJsonPanel() {
  on("tab scene", () => state.tab === "json" && refresh());
  for (const button of document.querySelectorAll("[data-download]")) button.onclick = () => download(button.dataset.download);
}

async function download(form) {
  if (!(await applyEdits())) return;
  const answer = await ask("graph_text", { form });
  if (!succeeded(answer)) return;
  if (answer.has_secret) toast("The file has [secret:NAME] in place of a secret's value, so it is not the same graph. Write ${NAME} there instead.", { failed: true });
  const href = URL.createObjectURL(new Blob([answer.text], { type: "application/octet-stream" }));
  el("a", { href, download: `${state.scene?.name || session}.${SUFFIXES[form]}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
