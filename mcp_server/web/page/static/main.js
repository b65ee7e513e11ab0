// Starts the parts of the page, then the connection that feeds them.

import { startAddNode } from "./add_node.js";
import { startApproval } from "./approval.js";
import { startCanvas } from "./canvas.js";
import { startConnecting } from "./connecting.js";
import { byId } from "./dom.js";
import { startEditorCompletion } from "./editor_completion.js";
import { startFindingsPanel } from "./findings_panel.js";
import { startFrame } from "./frame.js";
import { startHelp } from "./help.js";
import { startJsonPanel } from "./json_panel.js";
import { startLibrary } from "./library.js";
import { connect, lookUp } from "./link.js";
import { startNodePanel } from "./node_panel.js";
import { startPrompt } from "./prompt.js";
import { startRecentRuns } from "./recent_runs.js";
import { startReview } from "./review.js";
import { startRunPanel } from "./run_panel.js";
import { startShelf } from "./shelf.js";
import { startStage } from "./stage.js";
import { emit, on, set } from "./state.js";
import { startStatePanel } from "./state_panel.js";
import { startTabs } from "./tabs.js";
import { startTranscript } from "./transcript.js";
import { startViews } from "./views.js";
import { startWorkflows } from "./workflows.js";

startFrame();
startTabs(byId("tabs"));
startCanvas();
startConnecting();
startAddNode();
startStage();
startTranscript();
startPrompt();
startNodePanel();
startEditorCompletion();
startRunPanel();
startRecentRuns();
startFindingsPanel();
startStatePanel();
startJsonPanel();
startShelf();
startLibrary();
startHelp();
startApproval();
startReview();
startWorkflows();
startViews();

on("server:scene", (scene) => set("scene", scene));
on("server:run", ({ run }) => set("run", run));
on("link", async (status) => {
  const catalog = status === "up" && (await lookUp("catalog"));
  if (catalog.ok) emit("catalog", catalog);
});
set("tab", "run");
connect();
