// Connecting two nodes by dragging from the dot at the foot of one onto the other.

import { shape } from "./dom.js";
import { part, picture } from "./fields.js";
import { ask } from "./link.js";
import { on } from "./state.js";
import { succeeded } from "./widgets.js";

const svg = picture("canvas");
const line = shape("path", { class: "pulled" });

export function startConnecting() {
  on("scene", addPorts);
  svg.addEventListener("pointerdown", begin, true); // ahead of the viewport, which would pan
}

/**
 * @param {string} source
 * @param {string} target
 */
export async function connectNodes(source, target) {
  succeeded(await ask("connect", { source, target }));
}

/** @param {{drawing: {box: [number, number]} | null}} scene */
function addPorts({ drawing }) {
  if (!drawing) return;
  const place = { class: "port", cx: drawing.box[0] / 2, cy: drawing.box[1], r: 6 };
  for (const node of part("layer").querySelectorAll(".node:not(.end)")) {
    node.append(shape("circle", place, shape("title", {}, "Drag onto another node to connect")));
  }
}

/** @param {PointerEvent} press */
function begin(press) {
  const source = nodeAt(press)?.dataset.key;
  if (!source || press.button || !(/** @type {Element} */ (press.target).matches(".port"))) return;
  press.stopImmediatePropagation();
  const dragging = new AbortController();
  const until = { signal: dragging.signal };
  const finish = () => {
    dragging.abort();
    line.remove();
    aimAt(null);
  };
  /** @param {PointerEvent} event */
  const targetAt = (event) => (nodeAt(event)?.dataset.key === source ? null : nodeAt(event));
  /** @param {PointerEvent} event */
  const pull = (event) => {
    line.setAttribute("d", `M${pointOf(press)}L${pointOf(event)}`);
    svg.append(line);
    aimAt(targetAt(event));
  };
  /** @param {PointerEvent} event */
  const drop = (event) => {
    const target = targetAt(event)?.dataset.key;
    finish();
    if (!target) return;
    connectNodes(source, target);
    // The browser goes on to report a click on the background, which would deselect.
    const swallow = (/** @type {Event} */ click) => click.stopPropagation();
    addEventListener("click", swallow, true);
    setTimeout(() => removeEventListener("click", swallow, true));
  };
  addEventListener("pointermove", pull, until);
  addEventListener("pointerup", drop, until);
  addEventListener("pointercancel", finish, until);
  addEventListener("keydown", ({ key }) => key === "Escape" && finish(), until);
}

/**
 * @param {PointerEvent} event
 * @returns {SVGElement | null}
 */
function nodeAt({ clientX, clientY }) {
  return document.elementFromPoint(clientX, clientY)?.closest("#canvas .node") ?? null;
}

/** @param {PointerEvent} event */
function pointOf({ clientX, clientY }) {
  const { left, top } = svg.getBoundingClientRect();
  return `${clientX - left} ${clientY - top}`;
}

/** @param {SVGElement | null} node */
function aimAt(node) {
  svg.querySelector(".aimed")?.classList.remove("aimed");
  node?.classList.add("aimed");
}
