// Deploy and Roll back. What is deployed is the revision that the person was shown, or nothing.

import { confirmed } from "./confirm.js";
import { counted, el, fill } from "./dom.js";
import { field, part } from "./fields.js";
import { ask } from "./link.js";
import { emit, on } from "./state.js";
import { timeOf } from "./verdict.js";
import { section } from "./widgets.js";

/** @typedef {import("./review.js").Review} Review */

/** @type {Review | null} */
let review = null;

export function startDeploying() {
  part("deploy").onclick = deploy;
  on("view", () => fill(part("deploy-result")));
  part("name-form").onsubmit = async (event) => {
    event.preventDefault();
    const answer = await ask("name_graph", { name: field("name-field").value.trim() });
    if (!answer.ok) tell("error", answer.message);
  };
}

/** @param {Review & {code?: string}} latest */
export function showDeploying(latest) {
  review = latest.ok ? latest : null;
  part("name-form").hidden = latest.code !== "unnamed";
  field("deploy").disabled = !review || (!review.changed && review.versions.some(({ current }) => current));
  fill(part("review-title"), review?.graph_id ?? "Review");
  fill(part("review-against"), review && (review.changed ? `The draft, against ${review.against}` : `The draft is the same as ${review.against}`));
  fill(part("versions"), Boolean(review?.versions.length) && section("Versions", el("div.list", {}, review?.versions.map(versionRow))));
}

/** @param {Review["versions"][number]} version */
function versionRow({ version, deployed_ms, by, current, restores }) {
  const back = el("button", { "aria-label": `Roll back to version ${version}`, onclick: () => rollBack(version) }, "Roll back");
  const about = [timeOf(deployed_ms), restores && `restores version ${restores}`, by].filter(Boolean).join(" · ");
  return el("div.version", {}, el("div", {}, el("b", {}, `Version ${version}`), el("p.quiet", {}, about)), current ? el("span.pill.ok", {}, "live") : back);
}

/**
 * What speaks against deploying. The report and the question both show it, so that neither can leave any out.
 * @param {Review} review
 */
export function obstacles({ tests, deploying, broken_callers }) {
  const breaks = broken_callers.map(({ graph_id, reasons }) => `The draft would break ${graph_id}, which calls it: ${reasons.join("; ")}.`);
  const warnings = [...(deploying ? [deploying] : []), ...breaks].map((text) => ({ tone: "warning", text }));
  if (!tests?.failed) return warnings;
  return [{ tone: "error", text: `The draft cannot be deployed, because ${counted(tests.failed, "saved test")} failed.` }, ...warnings];
}

async function deploy() {
  if (!review) return;
  const { graph_id, revision, answers } = review;
  const changes = answers.changed.length > 0 && `The answer changes for ${answers.changed.length} of ${counted(answers.played, "input")} that it was tried on.`;
  const against = obstacles(review).map(({ text }) => text);
  if (!(await confirmed(`Deploy ${graph_id}?`, "Deploy", "Its callers get the draft from now on.", changes, ...against))) return;
  send({ graph_id, revision: String(revision) });
}

/** @param {number} version */
async function rollBack(version) {
  if (!review) return;
  const { graph_id } = review;
  const effect = `The callers of ${graph_id} get version ${version} from now on. The draft stays as it is.`;
  if (await confirmed(`Roll back to version ${version}?`, "Roll back", effect)) send({ graph_id, version: String(version) });
}

/** @param {Record<string, string>} given */
async function send(given) {
  tell("hint", "Deploying…");
  const answer = await ask("deploy", given);
  if (answer.ok) tell(answer.notes.length ? "warning" : "ok", `${answer.graph_id} is live as version ${answer.version}.`, ...answer.notes);
  else tell("error", answer.message);
  emit("deployed");
  if (answer.can_force && (await confirmed("Deploy anyway?", "Deploy anyway", answer.message))) send({ ...given, force: "yes" });
}

/**
 * @param {string} tone
 * @param {...string} sentences
 */
function tell(tone, ...sentences) {
  fill(part("deploy-result"), el(`div.notice.${tone}`, {}, sentences.map((sentence) => el("p", {}, sentence))));
  part("deploy-result").scrollIntoView({ block: "nearest" });
}
