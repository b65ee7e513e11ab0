// What may come next in a command, from the catalog's forms and the names in the draft and the workspace.

const PLACEHOLDER = /^[A-Z]+$/;
const NAMES_A_NODE = /^(?:exception=|provider=|dictionary\[\]=|.*\b(?:THEN|ELSE|NEXT|EXECUTE|RESET):\s*)([\w-]*)$/;
const STATEMENTS = ["COMPUTE: ", "CONDITION: ", "DECIMAL: ", "MAPPING: ", "IF: ", "NEXT: ", "RESET: ", "DELAY: ", "EXECUTE: "];
const NAMESPACES = ["input.body", "input.header", "model", "output", "output.body", "error"];

/** Suggestions `{name, about, typed}` for the text before the caret. `name` takes the place of `typed`. */
export function complete(text, catalog, names, isAsked = false) {
  const lines = text.trimStart().split("\n");
  const [typed, items] = lines.length === 1 ? inCommand(lines[0], catalog, names) : inBlock(lines, catalog, names, isAsked);
  const unique = new Map(items.map((item) => (item.name ? [item.name, item] : [item, { name: item }])));
  const fits = ({ name }) => name.toLowerCase().startsWith(typed.toLowerCase()) && name.trim() !== typed;
  return [...unique.values()].filter(fits).map((item) => ({ ...item, typed }));
}

/** The names of the draft's nodes, and the paths that it uses or that the last run held. */
export function namesIn(state) {
  const { scene, run } = state;
  const paths = [...NAMESPACES, ...(scene?.paths ?? []), ...(run?.paths ?? [])];
  return { nodes: scene?.nodes.map(({ name }) => name) ?? [], paths };
}

function inCommand(line, catalog, names) {
  const words = line.split(/ +/);
  const typed = words.pop();
  const items = catalog.forms.flatMap(({ form, about }) => {
    const parts = form.split("\n")[0].split(" ");
    const next = parts[words.length];
    if (!next || !words.every((word, at) => PLACEHOLDER.test(parts[at]) || parts[at] === word.toLowerCase())) return [];
    const space = words.length + 1 < parts.length ? " " : "";
    if (!PLACEHOLDER.test(next)) return [{ name: next + space, about: words.length ? parts.join(" ") : about }];
    return standingFor(next, words, catalog, names).map((name) => name + space);
  });
  return [typed, items];
}

function standingFor(placeholder, words, catalog, { nodes, paths, graphs }) {
  if (["create", "export", "session"].includes(words[0].toLowerCase())) return [];
  if (placeholder === "ID" || words.at(-1) === "from") return graphs;
  if (placeholder === "TOPIC") return catalog.topics;
  if (placeholder === "SKILL") return catalog.skills.map(({ name }) => name);
  if (placeholder === "KEY") return [...paths, ...nodes];
  return placeholder === "RELATION" ? ["then"] : nodes;
}

function inBlock(lines, catalog, { nodes, paths }, isAsked) {
  const line = lines.at(-1);
  let match;
  if ((match = line.match(/\bf:\w*$/))) return [match[0], catalog.plugins];
  if ((match = line.match(/^skill=(\S*)$/))) return [match[1], catalog.skills];
  if ((match = line.match(NAMES_A_NODE))) return [match[1], nodes];
  if ((match = line.match(/^statement\[\]=(\w*)$/))) return [match[1], STATEMENTS];
  if (line.startsWith("with") || /^(purpose|name|description|url)=/.test(line)) return [line, ["with type ", "with properties"]];
  if ((match = line.match(/(?:=|-> *|[{(, ])([\w.-]*)$/))) return [match[1], match[1] || isAsked ? [...paths, ...nodes, ...catalog.plugins] : []];
  if (!/^(create|update)/i.test(lines[0]) || !(line || isAsked)) return [line, []];
  const isQuoted = lines.join("\n").split("'''").length % 2 === 0;
  return [line, isQuoted ? ["THEN: ", "ELSE: ", ...STATEMENTS] : ["skill=", "with type ", "with properties", ...catalog.properties]];
}
