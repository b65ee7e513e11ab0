// The top bar's switches, the connection's lamp and the keys that work everywhere.

import { focusCanvas } from "./canvas.js";
import { byId, fill } from "./dom.js";
import { openHelp } from "./help.js";
import { ask } from "./link.js";
import { on, recall, remember, set } from "./state.js";
import { succeeded } from "./widgets.js";

const LAMP = { up: "Live", down: "Reconnecting…", refused: "Not connected" };
const root = document.documentElement;

const KEYS = {
  "/": () => byId("search").focus(),
  "?": () => openHelp(),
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
  for (const step of ["undo", "redo"]) byId(step).onclick = async () => succeeded(await ask(step));
  for (const pane of ["console", "panel"]) byId(`toggle-${pane}`).onclick = () => showPane(pane, byId(pane).hidden);
  for (const button of document.querySelectorAll("[data-close]")) button.onclick = () => button.closest("dialog").close();
  on("tab", () => showPane("panel", true));
  on("link", (status) => {
    byId("lamp").className = status;
    fill(byId("lamp"), LAMP[status]);
  });
  on("server:trouble", ({ message }) => fill(byId("trouble"), message));
  on("scene", () => fill(byId("trouble")));
  addEventListener("keydown", press);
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
  const isBusy = event.target.closest?.("input, textarea, dialog");
  if (isBusy || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
}
