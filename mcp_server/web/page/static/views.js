// The three views: Build, Review and Workflows. The address keeps the choice, so that it can be passed on.

import { part } from "./fields.js";
import { applyEdits } from "./node_editor.js";
import { on, set } from "./state.js";

const VIEWS = ["build", "review", "workflows"];

export function startViews() {
  for (const view of VIEWS) {
    part(`show-${view}`).onclick = async () => (view !== "review" || (await applyEdits())) && set("view", view);
  }
  on("view", (/** @type {string} */ shown) => {
    for (const view of VIEWS) {
      part(`${view}-view`).hidden = view !== shown;
      part(`show-${view}`).ariaCurrent = view === shown ? "page" : null;
    }
    document.body.dataset.view = shown;
    history.replaceState(null, "", location.pathname + location.search + (shown === "build" ? "" : `#${shown}`));
  });
  const follow = () => set("view", VIEWS.find((view) => location.hash === `#${view}`) ?? "build");
  addEventListener("hashchange", follow);
  follow();
}
