// What the parts of the page share, and how they hear of a change.

export const session = new URLSearchParams(location.search).get("session") || "default";

/** @type {Record<string, any>} */
export const state = {
  scene: null, // the draft: nodes, findings and drawing
  run: null, // the run in progress, or the last one, or one that the person has `opened`
  runs: [], // the recent ones, the newest first
  selected: null, // a node's key
  tab: null,
  view: null,
};

const listeners = new Map();

export function on(names, listener) {
  for (const name of names.split(" ")) listeners.set(name, [...(listeners.get(name) ?? []), listener]);
}

export function emit(name, value) {
  for (const listener of listeners.get(name) ?? []) listener(value);
}

export function set(name, value) {
  state[name] = value;
  emit(name, value);
}

/** Selects a node and shows it, in the picture and in its panel. */
export function goTo(name) {
  set("view", "build");
  set("selected", name.toLowerCase());
  set("tab", "node");
  emit("reveal", name.toLowerCase());
}

// Storage may be switched off or full, and the page must work without it.
export function recall(name, fallback) {
  try {
    return JSON.parse(localStorage.getItem(`minigraph.${name}`)) ?? fallback;
  } catch {
    return fallback;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(`minigraph.${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
