// The MCP App: the picture of a describe_graph result, inside a client's chat. It speaks JSON-RPC by postMessage.

import { counted, el, fill, grow, shape } from "./dom.js";
import { Viewport } from "./viewport.js";

const TALLEST = 560;
const INITIALIZE = 1; // the id of our only request

const layer = shape("g");
const canvas = shape("svg", { class: "canvas", role: "img", "aria-label": "The graph" }, layer);
const viewport = new Viewport(canvas, layer, { scrolls: false });
const heading = el("p", { role: "status" }, "Waiting for the graph…");
const controls = el(
  "div",
  { hidden: true },
  el("button", { "aria-label": "Zoom out", onclick: () => viewport.zoom(0.8) }, "−"),
  el("button", { "aria-label": "Zoom in", onclick: () => viewport.zoom(1.25) }, "+"),
  el("button", { onclick: () => viewport.fit() }, "Fit"),
);
let start = [0, 0];

function post(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

function adopt({ theme } = {}) {
  if (theme) document.documentElement.dataset.theme = theme;
}

function show(result) {
  const picture = result._meta?.["minigraph/picture"];
  const drawing = picture?.drawing;
  fill(heading, picture ? summary(picture) : (result.structuredContent?.error ?? "This result has no picture."));
  fill(layer, drawing && grow(drawing.root));
  controls.hidden = !drawing;
  canvas.style.height = `${drawing ? Math.min(drawing.height, TALLEST) : 0}px`;
  if (drawing) {
    const { e: x, f: y } = layer.querySelector(".node").transform.baseVal[0].matrix;
    Object.assign(viewport, { content: drawing, steered: false });
    start = [x, y];
    viewport.showAround(...start);
  }
  post({ method: "ui/notifications/size-changed", params: { height: document.body.offsetHeight } });
}

function summary({ name, nodes, drawing }) {
  const size = counted(nodes, "node") + (nodes && !drawing ? ", too many to draw here. Use minigraph render." : "");
  return [el("b", {}, name || "Draft"), size];
}

function receive({ id, method, params, result }) {
  if (!method) {
    if (id !== INITIALIZE || !result) return;
    adopt(result.hostContext);
    post({ method: "ui/notifications/initialized", params: {} });
  } else if (method === "ui/notifications/tool-result") show(params);
  else if (method === "ui/notifications/tool-cancelled") fill(heading, "The call was cancelled.");
  else if (method === "ui/notifications/host-context-changed") adopt(params);
  else if (method === "ping" || method === "ui/resource-teardown") post({ id, result: {} });
  else if (id !== undefined) post({ id, error: { code: -32601, message: "Method not found" } });
}

document.body.append(el("header", {}, heading, controls), canvas);
addEventListener("resize", () => viewport.steered || viewport.showAround(...start));
addEventListener("message", ({ source, data }) => source === parent && data?.jsonrpc === "2.0" && receive(data));
post({
  id: INITIALIZE,
  method: "ui/initialize",
  params: { appInfo: { name: "MiniGraph", version: "1" }, appCapabilities: {}, protocolVersion: "2026-01-26" },
});
