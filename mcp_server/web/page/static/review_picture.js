// The Review view's picture: the draft together with what it removes, marked with the changes or the tests' coverage.

import { fill, grow, shape } from "./dom.js";
import { field, part, picture } from "./fields.js";
import { Viewport } from "./viewport.js";

/** @typedef {import("./review.js").Review} Review */

const svg = picture("review-canvas");
const layer = part("review-layer");
const viewport = new Viewport(svg, layer, { inset: [44, 16] });
/** @type {Review | null} */
let review = null;
let marking = "changes";

/** @param {(key: string) => void} onChoose */
export function startReviewPicture(onChoose) {
  svg.addEventListener("click", ({ target }) => {
    const key = /** @type {Element} */ (target).closest(".node")?.getAttribute("data-key");
    if (key) onChoose(key);
  });
  for (const name of ["changes", "coverage"]) part(`mark-${name}`).onclick = () => mark(name);
  part("review-zoom-in").onclick = () => viewport.zoom(1.25);
  part("review-zoom-out").onclick = () => viewport.zoom(0.8);
  part("review-fit").onclick = () => viewport.fit();
  new ResizeObserver(follow).observe(svg);
}

/** @param {Review | null} latest */
export function drawReview(latest) {
  review = latest;
  fill(layer, review?.drawing && grow(review.drawing.root));
  viewport.content = review?.drawing ?? viewport.content;
  field("mark-coverage").disabled = !review?.tests;
  mark(review?.tests ? marking : "changes");
  follow();
}

/** @param {string} key */
export function revealInReview(key) {
  const node = nodeOf(key);
  if (!node) return;
  const { width, height } = node.getBBox();
  svg.scrollIntoView({ block: "nearest" });
  viewport.reveal(...centreOf(node), [width, height]);
  node.animate({ opacity: [1, 0.2, 1] }, { duration: 400, iterations: 2 });
}

/** A graph too large to read whole opens at its first change. */
function follow() {
  const node = nodeOf(review?.nodes[0]?.node ?? "") ?? nodeOf("root");
  if (node && svg.clientWidth && !viewport.steered) viewport.showAround(...centreOf(node));
}

/**
 * @param {string} name
 * @returns {SVGGElement | null}
 */
function nodeOf(name) {
  return layer.querySelector(`.node[data-key="${CSS.escape(name.toLowerCase())}"]`);
}

/**
 * @param {SVGGElement} node
 * @returns {[number, number]}
 */
function centreOf(node) {
  const { e: left, f: top } = node.transform.baseVal[0].matrix;
  const { width, height } = node.getBBox();
  return [left + width / 2, top + height / 2];
}

/** @param {string} chosen */
function mark(chosen) {
  marking = chosen;
  for (const name of ["changes", "coverage"]) part(`mark-${name}`).ariaPressed = String(name === marking);
  for (const tag of layer.querySelectorAll(".tag")) tag.remove();
  for (const element of layer.querySelectorAll("[data-change]")) element.removeAttribute("data-change");
  layer.classList.toggle("coverage", marking === "coverage");
  if (!review) return;
  const isShown = (/** @type {{change: string}} */ { change }) => marking === "changes" || change === "removed";
  if (marking === "coverage" && review.tests) markCoverage(review.tests.coverage.unreached);
  for (const { node, change } of review.nodes.filter(isShown)) markNode(node, change);
  for (const { source, target, change } of review.connections.filter(isShown)) markEdge(source, target, change);
}

/** @param {import("./review.js").Unreached} unreached */
function markCoverage({ nodes, branches, exceptions }) {
  for (const { key, knowledge, kind } of review?.boxes ?? []) {
    if (!knowledge && kind !== "island") nodeOf(key)?.setAttribute("data-change", "tested");
  }
  for (const { node } of [...branches, ...exceptions]) markNode(node, "partly tested");
  for (const node of nodes) markNode(node, "untested");
  for (const { node, target } of branches) markEdge(node, target, "untested");
  for (const { node, handler } of exceptions) markEdge(node, handler, "untested", ".exception");
}

/**
 * @param {string} name
 * @param {string} word
 */
function markNode(name, word) {
  const node = nodeOf(name);
  const width = word.length * 5.8 + 13;
  const label = [shape("rect", { width, height: 16, rx: 8 }), shape("text", { x: width / 2, y: 11.5 }, word)];
  node?.setAttribute("data-change", word);
  node?.querySelector(".tag")?.remove();
  node?.append(shape("g", { class: "tag", transform: "translate(-6 -10)" }, label));
}

/**
 * @param {string} source
 * @param {string} target
 * @param {string} word
 * @param {string} [kind] a selector
 */
function markEdge(source, target, word, kind = ":not(.exception)") {
  const ends = `[data-source="${CSS.escape(source.toLowerCase())}"][data-target="${CSS.escape(target.toLowerCase())}"]`;
  for (const edge of layer.querySelectorAll(ends + kind)) {
    edge.setAttribute("data-change", word);
    edge.parentNode?.append(edge); // above those that share its trunk
  }
}
