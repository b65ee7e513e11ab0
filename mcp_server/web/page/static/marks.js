// What the page lays over the server's drawing: findings, a run's path and the selection.

import { counted, shape } from "./dom.js";

const TAGS = { failed: "failed", stalled: "stalled", recovered: "caught", running: "running", paused: "paused" };

export function markFindings(nodes, findings, [width]) {
  for (const [key, found] of Map.groupBy(findings, ({ node }) => node?.toLowerCase())) {
    const node = nodes.get(key);
    if (!node) continue;
    node.findings = counted(found.length, "finding");
    const badge = { class: `badge ${found[0].severity}`, transform: `translate(${width - 4} 2)` }; // the worst is first
    node.element.append(shape("g", badge, shape("circle", { r: 10 }), shape("text", { y: 4 }, `${found.length}`)));
  }
}

export function markRun(layer, nodes, run) {
  const states = new Map(Object.entries(run?.states ?? {}));
  const repeats = new Map(Object.entries(run?.repeats ?? {}));
  layer.classList.toggle("has-run", states.size > 0);
  for (const node of nodes.values()) {
    const { element, key } = node;
    const state = node.kind === "island" ? undefined : states.get(key); // a branch stops there by design
    const tag = [TAGS[state], run?.mocked_nodes?.includes(key) && "mocked", repeats.has(key) && `×${repeats.get(key)}`].filter(Boolean).join(" · ");
    element.dataset.run = state ?? (node.knowledge ? "aside" : "idle");
    element.querySelector(".tag")?.remove();
    if (tag) element.append(tagged(tag));
    element.setAttribute("aria-label", [node.name, node.caption, node.findings, tag || state].filter(Boolean).join(", "));
  }
  const [walked, failures] = [new Set(run?.walked), new Set(run?.failures)];
  for (const edge of layer.querySelectorAll(".edge:not(.reference), .label:not(.reference)")) {
    const taken = edge.classList.contains("exception") ? failures : walked;
    const isLit = edge.classList.toggle("lit", taken.has(`${edge.dataset.source} ${edge.dataset.target}`));
    if (isLit) edge.parentNode.append(edge); // above those that share its trunk
  }
}

export function markSelection(layer, nodes, selected) {
  for (const { element, key } of nodes.values()) element.setAttribute("aria-pressed", key === selected);
  for (const edge of layer.querySelectorAll(".edge, .label")) {
    const isNear = edge.classList.toggle("near", [edge.dataset.source, edge.dataset.target].includes(selected));
    if (isNear) edge.parentNode.append(edge);
  }
}

function tagged(text) {
  const width = text.length * 5.8 + 13;
  const ground = shape("rect", { width, height: 16, rx: 8 });
  return shape("g", { class: "tag", transform: "translate(-6 -10)" }, ground, shape("text", { x: width / 2, y: 11.5 }, text));
}
