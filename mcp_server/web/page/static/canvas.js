// The picture: drawing each scene, selecting nodes, and moving among them by keyboard.

import { byId, fill, grow, shape } from "./dom.js";
import { markFindings, markRun, markSelection } from "./marks.js";
import { Minimap } from "./minimap.js";
import { emit, on, set, state } from "./state.js";
import { Viewport } from "./viewport.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_STEP = 80;
const ONE_ROW_OF_TOOLS = 800; // pixels, as in stage.css
const MOST_ANIMATED = 30;

const svg = byId("canvas");
const layer = byId("layer");
const viewport = new Viewport(svg, layer, { inset: [44, 40] });
const minimap = new Minimap(byId("minimap"), viewport);
let nodes = new Map(); // by key: the scene's node, with its element and centre
let box = [0, 0];
let awaited = null; // a node to reveal that is not drawn yet

export function startCanvas() {
  on("scene", draw);
  on("run", light);
  on("run", showFailure);
  on("selected", select);
  on("reveal", reveal);
  svg.addEventListener("click", ({ target }) => choose(target.closest(".node")?.dataset.key ?? null));
  svg.addEventListener("keydown", press);
  svg.addEventListener("focusin", ({ target }) => target.matches(".node:focus-visible") && reveal(target.dataset.key));
  viewport.addEventListener("move", () => fill(byId("zoom-level"), `${Math.round(viewport.scale * 100)}%`));
  byId("zoom-in").onclick = () => viewport.zoom(1.25);
  byId("zoom-out").onclick = () => viewport.zoom(0.8);
  byId("fit").onclick = fit;
  new ResizeObserver(() => {
    viewport.inset[0] = svg.clientWidth > ONE_ROW_OF_TOOLS ? 44 : 86;
    follow();
  }).observe(svg);
}

export function focusCanvas() {
  layer.querySelector('[tabindex="0"]')?.focus({ preventScroll: true });
}

function draw({ drawing, nodes: listed, findings }) {
  const focused = svg.contains(document.activeElement) && document.activeElement.dataset.key;
  const before = nodes;
  fill(layer, drawing && grow(drawing.root));
  box = drawing?.box ?? box;
  nodes = new Map([...layer.querySelectorAll(".node")].map((element, index) => placed(listed[index], element)));
  const added = [...nodes.values()].filter(({ key }) => !before.has(key));
  if (added.length <= MOST_ANIMATED) for (const { element } of added) element.classList.add("new");
  if (added.length > nodes.size / 2) viewport.steered = false; // another graph
  viewport.content = drawing ?? viewport.content;
  markFindings(nodes, findings, box);
  select();
  light();
  if (awaited) reveal(awaited);
  if (focused) (nodes.get(focused) ?? first())?.element.focus({ preventScroll: true });
}

function placed(node, element) {
  const { e: left, f: top } = element.transform.baseVal[0].matrix;
  const rx = Number(element.querySelector(".card").getAttribute("rx")) + 4;
  element.prepend(shape("rect", { class: "ring", x: -4, y: -4, width: box[0] + 8, height: box[1] + 8, rx }));
  element.setAttribute("role", "button");
  return [node.key, { ...node, element, x: left + box[0] / 2, y: top + box[1] / 2 }];
}

function first() {
  return nodes.values().next().value;
}

function currentRun() {
  return state.run?.stale ? null : state.run;
}

function light() {
  markRun(layer, nodes, currentRun());
  minimap.draw(nodes, box, currentRun());
  follow();
}

/** Until the person moves the view, it keeps to the whole graph, or else to where it starts or failed. */
function follow() {
  const centre = nodes.get(currentRun()?.problem?.node?.toLowerCase()) ?? first();
  if (centre && svg.clientWidth && !viewport.steered) viewport.showAround(centre.x, centre.y);
}

function showFailure() {
  const key = currentRun()?.problem?.node?.toLowerCase();
  if (viewport.steered && nodes.has(key)) reveal(key);
}

function fit() {
  viewport.fit();
  viewport.steered = true;
}

function select() {
  markSelection(layer, nodes, state.selected);
  makeTabStop(nodes.get(state.selected) ?? first());
}

function makeTabStop(stop) {
  for (const node of nodes.values()) node.element.setAttribute("tabindex", node === stop ? 0 : -1);
}

function choose(key) {
  set("selected", key);
  if (key) set("tab", "node");
}

function reveal(key) {
  const node = nodes.get(key);
  awaited = !node && awaited !== key ? key : null;
  if (node) viewport.reveal(node.x, node.y, box);
}

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const here = nodes.get(event.target.dataset.key);
  const arrow = ARROWS[event.key];
  if (arrow && event.shiftKey) viewport.pan(-arrow[0] * PAN_STEP, -arrow[1] * PAN_STEP);
  else if (arrow && here) step(here, arrow);
  else if ((event.key === "Enter" || event.key === " ") && here) {
    choose(here.key);
    if (event.key === "Enter") emit("edit");
  } else if (event.key === "Escape") choose(null);
  else if (event.key === "+" || event.key === "=") viewport.zoom(1.25);
  else if (event.key === "-") viewport.zoom(0.8);
  else if (event.key === "0") fit();
  else return;
  event.preventDefault();
}

/** To the nearest node that way, preferring those straight ahead. */
function step(here, [right, down]) {
  let best = { cost: Infinity, node: here };
  for (const node of nodes.values()) {
    const [x, y] = [node.x - here.x, node.y - here.y];
    const ahead = x * right + y * down;
    const cost = ahead + Math.abs(x * down + y * right) * (down ? 0.3 : 4);
    if (ahead > 1 && cost < best.cost) best = { cost, node };
  }
  makeTabStop(best.node);
  best.node.element.focus({ preventScroll: true });
  reveal(best.node.key);
}
