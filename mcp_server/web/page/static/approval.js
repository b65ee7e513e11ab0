// Asking the person before a run of theirs changes another system. Only the Allow button says yes.

import { byId, counted, el, fill } from "./dom.js";
import { ask } from "./link.js";
import { on } from "./state.js";
import { jsonBlock } from "./widgets.js";

const dialog = byId("approval");
const questions = [];

export function startApproval() {
  on("server:question", (question) => questions.push(question) === 1 && putNext());
  on("link", () => {
    questions.length = 0; // the server has taken a broken connection for a no
    dialog.close();
  });
  byId("allow").onclick = () => dialog.close("allow");
  dialog.addEventListener("close", () => {
    const question = questions.shift();
    if (question) ask("decide", { number: question.number, verdict: dialog.returnValue });
    putNext();
  });
}

function putNext() {
  if (!questions.length) return;
  fill(byId("approval-text"), questions[0].text);
  fill(byId("approval-sent"), questions[0].sent && rehearsal(questions[0]));
  dialog.returnValue = "deny";
  dialog.showModal();
}

function rehearsal({ sent, total, is_exact }) {
  if (!total) return el("p.quiet", {}, "What it would send cannot be shown: a rehearsal with no network and no saved workflow came to no write.");
  const caveat = is_exact ? "" : " The rehearsal had no answers from other systems, so values that come from those are missing.";
  return [
    el("p.quiet", {}, `In a rehearsal with this input, it sent ${counted(total, "write")}.${caveat}`),
    ...sent.map(([write, request]) => el("div.sheet", {}, el("b", {}, write), jsonBlock(request))),
  ];
}
