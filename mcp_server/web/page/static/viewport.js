// Pan and zoom: by dragging, scrolling and pinching, and for code that wants to show something.

const SMALLEST = 0.03;
const LARGEST = 2.5;
const READABLE = 0.6;
const COMFORTABLE = 1.1;
const DRAG_FROM = 4; // pixels; less is a click

export class Viewport extends EventTarget {
  x = 0;
  y = 0;
  scale = 1;
  content = { width: 1, height: 1 };
  steered = false; // by the person, so that the view no longer follows the graph
  #pointers = new Map();
  #dragged = 0;

  /** `inset` is the room that controls take above and below. Without `scrolls`, the wheel is left to the page. */
  constructor(svg, layer, { inset = [0, 0], scrolls = true } = {}) {
    super();
    Object.assign(this, { svg, layer, inset });
    svg.addEventListener("wheel", (event) => this.#wheel(event, scrolls), { passive: false });
    svg.addEventListener("pointerdown", (event) => this.#press(event));
    svg.addEventListener("pointermove", (event) => this.#drag(event));
    for (const end of ["pointerup", "pointercancel", "pointerleave"]) {
      svg.addEventListener(end, (event) => this.#pointers.delete(event.pointerId));
    }
    svg.addEventListener("click", (event) => this.#dragged > DRAG_FROM && event.stopImmediatePropagation(), true);
  }

  get size() {
    return { width: this.svg.clientWidth, height: this.svg.clientHeight - this.inset[0] - this.inset[1] };
  }

  get fittingScale() {
    const { width, height } = this.size;
    return Math.max(SMALLEST, Math.min(width / this.content.width, height / this.content.height, COMFORTABLE));
  }

  fit() {
    this.centre(this.content.width / 2, this.content.height / 2, this.fittingScale);
  }

  /** All of it if that can be read; otherwise the part around a point, with no empty margin. */
  showAround(x, y) {
    if (this.fittingScale >= READABLE) return this.fit();
    const scale = 0.75;
    const within = (at, room, whole) => (whole < room ? whole / 2 : Math.min(Math.max(at, room / 2), whole - room / 2));
    const { width, height } = this.size;
    this.centre(within(x, width / scale, this.content.width), within(y, height / scale, this.content.height), scale);
  }

  /** Brings a box into view at a readable size, and does nothing if it is there already. */
  reveal(x, y, [boxWidth, boxHeight]) {
    const { width, height } = this.size;
    const offX = Math.abs(this.x + x * this.scale - width / 2) + (boxWidth * this.scale) / 2;
    const offY = Math.abs(this.y + y * this.scale - this.inset[0] - height / 2) + (boxHeight * this.scale) / 2;
    if (this.scale >= READABLE && offX <= width / 2 && offY <= height / 2) return;
    this.steered = true;
    this.centre(x, y, this.scale < READABLE ? 0.9 : this.scale);
  }

  centre(x, y, scale = this.scale) {
    const { width, height } = this.size;
    this.#move(width / 2 - x * scale, this.inset[0] + height / 2 - y * scale, scale);
  }

  pan(right, down) {
    this.steered = true;
    this.#move(this.x + right, this.y + down, this.scale);
  }

  zoom(factor, x = this.svg.clientWidth / 2, y = this.svg.clientHeight / 2) {
    const scale = Math.min(Math.max(this.scale * factor, SMALLEST), LARGEST);
    const growth = scale / this.scale;
    this.steered = true;
    this.#move(x - (x - this.x) * growth, y - (y - this.y) * growth, scale);
  }

  #move(x, y, scale) {
    Object.assign(this, { x, y, scale });
    this.layer.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.svg.classList.toggle("distant", scale < 0.45);
    this.dispatchEvent(new Event("move"));
  }

  #zoomAt(factor, clientX, clientY) {
    const { left, top } = this.svg.getBoundingClientRect();
    this.zoom(factor, clientX - left, clientY - top);
  }

  #wheel(event, scrolls) {
    const zooms = event.ctrlKey || event.metaKey; // a trackpad's pinch arrives like this too
    if (!zooms && !scrolls) return;
    event.preventDefault();
    const unit = event.deltaMode ? 16 : 1;
    const turn = Math.max(-30, Math.min(30, event.deltaY * unit));
    if (zooms) this.#zoomAt(Math.exp(-turn / 130), event.clientX, event.clientY);
    else this.pan(-event.deltaX * unit, -event.deltaY * unit);
  }

  #press(event) {
    if (event.button > 1) return;
    this.#dragged = 0;
    this.#pointers.set(event.pointerId, event);
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    this.#pointers.set(event.pointerId, event);
    const [right, down] = [event.clientX - before.clientX, event.clientY - before.clientY];
    this.#dragged += Math.hypot(right, down);
    if (this.#dragged <= DRAG_FROM) return;
    this.svg.setPointerCapture(event.pointerId);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (!other) return this.pan(right, down);
    const apart = (pointer) => Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY) || 1;
    this.#zoomAt(apart(event) / apart(before), other.clientX, other.clientY);
  }
}
