// How a run ended, in a few words. Only a real run that answered below 400 is plain green.

import { counted } from "./dom.js";
import { duration } from "./widgets.js";

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {"running" | "ok" | "error-status" | "paused" | "stalled" | "failed"} state
 * @property {"dry" | "execute" | "test" | "deployed" | "async"} kind
 * @property {number} status
 * @property {number} started_ms
 * @property {number} took_ms
 * @property {number} steps
 * @property {number} mocked how many calls a mock answered
 * @property {number} warning_count
 * @property {boolean} stale whether it ran another version than the draft
 * @property {{node: string, cid: string} | null} pause
 * @property {{code: string, node?: string} | null} problem
 */

/**
 * @param {Run} run
 * @returns {{tone: string, symbol: string, title: string, detail: string}}
 */
export function verdictOf({ state, status, pause, problem, mocked, steps, took_ms, warning_count }) {
  if (state === "running") return { tone: "running", symbol: "play", title: "Running…", detail: "" };
  const details = (/** @type {unknown[]} */ ...parts) => parts.filter(Boolean).join(" · ");
  const mocks = mocked && counted(mocked, "mocked call");
  if (problem) {
    const title = (state === "stalled" ? "Stalled" : "Failed") + (problem.node ? ` at ${problem.node}` : "");
    return { tone: "error", symbol: "error", title, detail: details(state === "failed" && problem.code, mocks) };
  }
  if (state === "error-status") return { tone: "error", symbol: "warning", title: `Answered ${status}`, detail: details("an error status", mocks) };
  if (pause) return { tone: "hint", symbol: "pause", title: `Paused at ${pause.node}`, detail: details(mocks, `cid ${pause.cid}`) };
  const tone = warning_count ? "warning" : mocked ? "hint" : "ok";
  const detail = details(counted(steps, "step"), duration(took_ms), warning_count && counted(warning_count, "warning"));
  return { tone, symbol: tone, title: mocked ? "Completed with mocks" : "Completed", detail };
}

/** @param {number | string} moment */
export function timeOf(moment) {
  const date = new Date(moment);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
}
