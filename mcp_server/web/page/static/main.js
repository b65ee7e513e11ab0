// Starts the parts of the page, then the connection that feeds them.

import { startApproval } from "./approval.js";
import { startCanvas } from "./canvas.js";
import { byId } from "./dom.js";
import { startFindingsPanel } from "./findings_panel.js";
import { startFrame } from "./frame.js";
import { startHelp } from "./help.js";
import { startJsonPanel } from "./json_panel.js";
import { startLibrary } from "./library.js";
import { connect, lookUp } from "./link.js";
import { startNodePanel } from "./node_panel.js";
import { startPrompt } from "./prompt.js";
import { startRunPanel } from "./run_panel.js";
import { startShelf } from "./shelf.js";
import { startStage } from "./stage.js";
import { emit, on, set } from "./state.js";
import { startStatePanel } from "./state_panel.js";
import { startTabs } from "./tabs.js";
import { startTranscript } from "./transcript.js";

startFrame();
startTabs(byId("tabs"));
startCanvas();
startStage();
startTranscript();
startPrompt();
startNodePanel();
startRunPanel();
startFindingsPanel();
startStatePanel();
startJsonPanel();
startShelf();
startLibrary();
startHelp();
startApproval();

on("server:scene", (scene) => set("scene", scene));
on("server:run", ({ run }) => set("run", run));
on("link", async (status) => {
  const catalog = status === "up" && (await lookUp("catalog"));
  if (catalog.ok) emit("catalog", catalog);
});
set("tab", "run");
connect();
