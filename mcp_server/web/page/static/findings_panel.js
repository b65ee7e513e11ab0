// All that the checker says about the draft.

import { byId, counted, el, fill } from "./dom.js";
import { on } from "./state.js";
import { blank, notice } from "./widgets.js";

const MOST_SHOWN = 300;

export function startFindingsPanel() {
  on("scene", ({ findings, nodes }) => {
    const count = byId("findings-count");
    count.className = `count ${findings[0]?.severity ?? ""}`;
    fill(count, findings.length > 0 && `${findings.length}`);
    const unshown = findings.length - MOST_SHOWN;
    fill(
      byId("panel-findings"),
      findings.slice(0, MOST_SHOWN).map((finding) => notice(finding)),
      unshown > 0 && el("p.quiet", {}, `And ${counted(unshown, "more finding")}.`),
      !findings.length && blank("ok", "No findings", nodes.length ? "The checker sees nothing wrong." : "The draft is empty."),
    );
  });
}
