// The whole graph in a corner, for when the view shows only part of it.

import { fill, shape } from "./dom.js";

const [WIDEST, TALLEST] = [176, 136];

export class Minimap {
  #window = shape("rect", { class: "window" });
  #isEmpty = true;

  constructor(svg, viewport) {
    Object.assign(this, { svg, viewport });
    viewport.addEventListener("move", () => this.#frame());
    svg.addEventListener("pointerdown", (event) => {
      svg.setPointerCapture(event.pointerId);
      this.#steer(event);
    });
    svg.addEventListener("pointermove", (event) => svg.hasPointerCapture(event.pointerId) && this.#steer(event));
  }

  draw(nodes, [width, height], run) {
    const { content } = this.viewport;
    const scale = Math.min(WIDEST / content.width, TALLEST / content.height);
    this.svg.setAttribute("viewBox", `0 0 ${content.width} ${content.height}`);
    this.svg.setAttribute("width", Math.max(content.width * scale, 40));
    this.svg.setAttribute("height", Math.max(content.height * scale, 40));
    const dots = [...nodes.values()].map(({ x, y, element }) => {
      const place = { x: x - width / 2, y: y - height / 2, width, height, rx: 12 };
      return shape("rect", { ...place, fill: element.getAttribute("color"), "data-run": run && element.dataset.run });
    });
    fill(this.svg, dots, this.#window);
    this.#isEmpty = nodes.size === 0;
    this.#frame();
  }

  #frame() {
    const { x, y, scale, svg, content } = this.viewport;
    const seen = { x: -x / scale, y: -y / scale, width: svg.clientWidth / scale, height: svg.clientHeight / scale };
    for (const [name, value] of Object.entries(seen)) this.#window.setAttribute(name, value);
    const slack = 32; // the drawing's own margin
    const showsAll =
      Math.max(seen.x, seen.y, content.width - seen.x - seen.width, content.height - seen.y - seen.height) <= slack;
    this.svg.classList.toggle("needless", showsAll || this.#isEmpty);
  }

  #steer({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    this.viewport.steered = true;
    this.viewport.centre(x, y);
  }
}
