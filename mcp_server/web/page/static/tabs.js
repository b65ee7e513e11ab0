// The side panel's tabs.

import { on, set } from "./state.js";

export function startTabs(list) {
  const tabs = [...list.querySelectorAll("[role=tab]")];
  for (const tab of tabs) tab.onclick = () => set("tab", tab.dataset.tab);
  list.addEventListener("keydown", ({ key, target }) => {
    const here = tabs.indexOf(target);
    const index = { ArrowLeft: here - 1, ArrowRight: (here + 1) % tabs.length, Home: 0, End: -1 }[key];
    if (index === undefined) return;
    tabs.at(index).focus();
    tabs.at(index).click();
  });
  on("tab", (name) => {
    for (const tab of tabs) {
      const isShown = tab.dataset.tab === name;
      tab.ariaSelected = isShown;
      tab.tabIndex = isShown ? 0 : -1;
      document.getElementById(tab.getAttribute("aria-controls")).hidden = !isShown;
    }
  });
}
