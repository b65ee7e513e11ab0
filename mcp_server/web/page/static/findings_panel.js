// All that the checker says about the draft.

import { byId, counted, el, fill } from "./dom.js";
import { ask } from "./link.js";
import { on, state } from "./state.js";
import { blank, latest, notice } from "./widgets.js";

const MOST_SHOWN = 300;

let failing = []; // the saved tests that fail, as notices
let testsNote = "";

const runTests = latest(
  () => ask("tests"),
  ({ ok, message, passed, failures = [], live }) => {
    failing = failures.map(({ name, reasons }) => ({ severity: "error", code: "test-failed", message: name, line: reasons.join("\n") }));
    if (!ok) failing = [{ severity: "warning", code: "tests-not-run", message }];
    testsNote = passed ? `${counted(passed, "saved test")} passed.` : live ? "" : "It has no saved tests.";
    if (live) testsNote += ` ${counted(live, "live test")} did not run here.`;
    show();
  },
);

export function startFindingsPanel() {
  on("scene", () => {
    [failing, testsNote] = [[], "Its saved tests are running…"];
    show();
  });
  on("scene tab server:lines", () => state.tab === "findings" && state.scene && runTests());
}

function show() {
  const findings = [...failing, ...state.scene.findings];
  const count = byId("findings-count");
  count.className = `count ${findings[0]?.severity ?? ""}`;
  fill(count, findings.length > 0 && `${findings.length}`);
  const unshown = findings.length - MOST_SHOWN;
  const allClear = state.scene.nodes.length ? `The checker sees nothing wrong. ${testsNote}` : "The draft is empty.";
  fill(
    byId("panel-findings"),
    findings.slice(0, MOST_SHOWN).map((finding) => notice(finding)),
    unshown > 0 && el("p.quiet", {}, `And ${counted(unshown, "more finding")}.`),
    !findings.length && blank("ok", "No findings", allClear),
  );
}
