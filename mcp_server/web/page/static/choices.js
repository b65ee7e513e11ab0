// The list of suggestions under or over a text field, as a combo box's pop-up.

import { el, fill } from "./dom.js";

const MOST_SHOWN = 40;

export class Choices {
  #items = [];
  #active = -1;

  constructor(field, list, take) {
    Object.assign(this, { field, list, take });
    field.addEventListener("blur", () => this.close());
    list.addEventListener("pointerdown", (event) => event.preventDefault()); // the field keeps the focus
  }

  get isOpen() {
    return this.#items.length > 0;
  }

  get hasActive() {
    return this.#active >= 0;
  }

  /** Each item has a `name`, and may have an `about`. `ifNone` is said when there are no items. */
  show(items, active = -1, ifNone = "") {
    this.#items = items.slice(0, MOST_SHOWN);
    const option = (item, index) =>
      el(
        "li",
        { id: `${this.list.id}-${index}`, role: "option", onclick: () => this.accept(index) },
        el("b", {}, item.name),
        item.about && el("span", {}, item.about),
      );
    const unshown = items.length - this.#items.length;
    const note = unshown ? `And ${unshown} more. Type on to narrow them.` : !items.length && ifNone;
    fill(this.list, this.#items.map(option), note && el("li.note", { role: "option", "aria-disabled": "true" }, note));
    this.list.hidden = !this.isOpen && !note;
    this.list.scrollTop = 0;
    if (this.field.role === "combobox") this.field.ariaExpanded = this.isOpen;
    this.#activate(this.isOpen ? active : -1);
  }

  close() {
    this.show([]);
  }

  accept(index = Math.max(this.#active, 0)) {
    const item = this.#items[index];
    this.close();
    this.take(item);
  }

  /** Returns whether the key was the list's. */
  press(event) {
    const count = this.#items.length;
    if (!count) return false;
    if (event.key === "ArrowDown") this.#activate((this.#active + 1) % count);
    else if (event.key === "ArrowUp") this.#activate((Math.max(this.#active, 0) + count - 1) % count);
    else if (event.key === "Enter" && this.hasActive) this.accept();
    else if (event.key === "Escape") this.close();
    else return false;
    event.preventDefault();
    return true;
  }

  #activate(active) {
    this.#active = active;
    [...this.list.children].forEach((option, index) => (option.ariaSelected = index === active));
    const option = this.list.children[active];
    option?.scrollIntoView({ block: "nearest" });
    if (option) this.field.setAttribute("aria-activedescendant", option.id);
    else this.field.removeAttribute("aria-activedescendant");
  }
}
