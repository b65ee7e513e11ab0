// Small pieces that several panels show.

import { byId, el, fill, icon } from "./dom.js";
import { goTo, state } from "./state.js";

const JSON_TOKEN = /("(?:[^"\\]|\\.)*")(\s*:)?|\b(?:true|false|null)\b|-?\d[\d.eE+-]*/g;
const LONGEST_COLOURED = 60_000;
const TOAST_MS = 5000;
let toastTimer;

export function jsonBlock(text) {
  if (text.length > LONGEST_COLOURED) return el("pre.json", {}, text);
  const parts = [];
  let end = 0;
  for (const { 0: token, 1: quoted, 2: colon, index } of text.matchAll(JSON_TOKEN)) {
    const kind = colon ? "key" : quoted ? "string" : "literal";
    parts.push(text.slice(end, index), el(`span.${kind}`, {}, quoted ?? token));
    end = index + (quoted ?? token).length;
  }
  return el("pre.json", {}, parts, text.slice(end));
}

export function nodeLink(name) {
  const exists = state.scene?.nodes.some(({ key }) => key === name.toLowerCase());
  return exists ? el("button.chip", { type: "button", onclick: () => goTo(name) }, name) : el("span.chip", {}, name);
}

/** A finding, a run's warning or its failure. */
export function notice({ severity, code, node, message, line, fix, replacement }, { withNode = true } = {}) {
  return el(
    `article.notice.${severity}`,
    {},
    el("header", {}, icon(severity), el("b", {}, code), el("span.unseen", {}, severity), withNode && node && nodeLink(node)),
    el("p", {}, message),
    line && el("pre", {}, line),
    fix && el("p.fix", {}, el("b", {}, "Fix "), fix),
    replacement && el("pre.replacement", {}, replacement),
  );
}

export function section(title, ...children) {
  return el("section", {}, el("h3", {}, title), ...children);
}

export function blank(symbol, title, text) {
  return el("div.blank", {}, icon(symbol), el("b", {}, title), el("p", {}, text));
}

export function duration(ms) {
  return ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
}

export function toast(text, { failed = false } = {}) {
  fill(byId("toast"), el(failed ? "p.failed" : "p", {}, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), failed ? 2 * TOAST_MS : TOAST_MS);
}

/** Tells the person of a failed answer, and returns whether it was good. */
export function succeeded(answer) {
  if (!answer.ok) toast(answer.message, { failed: true });
  return answer.ok;
}

export function isSubmitKey(event) {
  return event.key === "Enter" && (event.ctrlKey || event.metaKey);
}

/** Wraps a request so that only the answer to its latest call is shown. */
export function latest(request, show) {
  let calls = 0;
  return async () => {
    const call = ++calls;
    const answer = await request();
    if (call === calls && answer) show(answer);
  };
}

/** Makes a text area as tall as its text, within the bounds that its style sets. */
export function fitHeight(area) {
  area.style.height = "auto";
  if (area.scrollHeight) area.style.height = `${area.scrollHeight + 2}px`;
}
