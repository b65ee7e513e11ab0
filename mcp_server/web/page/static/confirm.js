// Asking before something that is hard to take back.

import { el, fill } from "./dom.js";
import { dialogOf, part } from "./fields.js";

/**
 * Only the button that names the action says yes.
 * @param {string} title
 * @param {string} action
 * @param {...(string | Node | false | undefined)} paragraphs
 * @returns {Promise<boolean>}
 */
export function confirmed(title, action, ...paragraphs) {
  const dialog = dialogOf("confirm");
  fill(part("confirm-title"), title);
  fill(part("confirm-text"), paragraphs.map((each) => (each && typeof each === "string" ? el("p", {}, each) : each)));
  fill(part("confirm-yes"), action);
  part("confirm-yes").onclick = () => dialog.close("yes");
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}
