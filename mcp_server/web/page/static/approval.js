// Asking the person before a run of theirs changes another system. Only the Allow button says yes.

import { byId, fill } from "./dom.js";
import { ask } from "./link.js";
import { on } from "./state.js";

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
  dialog.returnValue = "deny";
  dialog.showModal();
}
