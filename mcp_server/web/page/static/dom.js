// Making elements. Strings only ever become text nodes: nothing here parses markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

/** `el("button.primary", {onclick}, "Run")`. Attributes and children that are null or false are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return furnish(element, attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS(SVG, tag), attributes, children);
}

/** The server's drawing: `[tag, attributes, ...children]`. */
export function grow([tag, attributes, ...children]) {
  return shape(tag, attributes, children.map((child) => (Array.isArray(child) ? grow(child) : child)));
}

export function icon(name) {
  return shape("svg", { class: "symbol", "aria-hidden": "true" }, shape("use", { href: `/static/icons.svg#${name}` }));
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(2).filter((child) => child != null && child !== false && child !== "");
}
