// The top bar's switches, the connection's lamp and the keys that work everywhere.

import { offerNodes } from "./add_node.js";
import { focusCanvas } from "./canvas.js";
import { byId, fill } from "./dom.js";
import { openHelp } from "./help.js";
import { ask } from "./link.js";
import { on, recall, remember, set, state } from "./state.js";
import { succeeded, toast } from "./widgets.js";

const LAMP = { up: "Live", down: "Reconnecting…", refused: "Not connected" };
const root = document.documentElement;

const KEYS = {
  "/": () => byId("search").focus(),
  "?": () => openHelp(),
  a: () => state.scene?.nodes.length && offerNodes(),
  g: focusCanvas,
  c: () => {
    showPane("console", true);
    byId("prompt").focus();
  },
  i: () => {
    set("tab", "run");
    byId("run-body").focus();
  },
};

export function startFrame() {
  root.dataset.theme = recall("theme", "");
  byId("theme").onclick = switchTheme;
  for (const step of ["undo", "redo"]) byId(step).onclick = () => takeBack(step);
  for (const pane of ["console", "panel"]) byId(`toggle-${pane}`).onclick = () => showPane(pane, byId(pane).hidden);
  for (const button of document.querySelectorAll("[data-close]")) button.onclick = () => button.closest("dialog").close();
  on("tab", () => {
    showPane("panel", true);
    // In a narrow window the panel lies below the picture.
    if (state.scene) requestAnimationFrame(() => byId("panel").scrollIntoView({ block: "nearest" }));
  });
  on("link", (status) => {
    byId("lamp").className = status;
    fill(byId("lamp"), LAMP[status]);
    if (status === "up") for (const stale of document.querySelectorAll("#toast, #run-error, #node-error")) fill(stale);
  });
  on("server:trouble", ({ message }) => fill(byId("trouble"), message));
  on("scene", () => fill(byId("trouble")));
  addEventListener("keydown", press);
  addEventListener("click", ignoreSecondClick, true);
}

async function takeBack(step) {
  const answer = await ask(step);
  if (succeeded(answer)) toast(answer.said);
}

/** A double click on a button is one action, except on those that are meant to be pressed again and again. */
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button") || event.target.closest("[data-repeats]")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

function switchTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  remember("theme", root.dataset.theme);
}

function showPane(pane, isShown) {
  byId(pane).hidden = !isShown;
  byId(`toggle-${pane}`).ariaPressed = isShown;
}

function press(event) {
  const isBusy = event.target.closest?.("input, textarea, select, dialog");
  if (isBusy || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  if (event.key !== "?") set("view", "build");
  KEYS[event.key]();
}
