// As much Markdown as the help pages use: headings, lists, tables, code and emphasis.

import { el } from "./dom.js";

const ITEM = /^\s*(?:-|\d+\.) +/;
const ENDS_PARAGRAPH = /^(?:$|#|```|\||\s*(?:-|\d+\.) )/;
const INLINE = /(`[^`]+`|\*\*(?:`[^`]+`|[^*`])+\*\*)/;

/** `code` makes the element for a span of code, so that a topic's name can be a link. */
export function renderMarkdown(markdown, code) {
  const inline = (text) =>
    text.split(INLINE).map((part, index) => {
      if (index % 2 === 0) return part;
      return part.startsWith("`") ? code(part.slice(1, -1)) : el("strong", {}, inline(part.slice(2, -2)));
    });
  const lines = markdown.split("\n");
  const blocks = [];
  while (lines.length) {
    if (lines[0].trim()) blocks.push(takeBlock(lines, inline));
    else lines.shift();
  }
  return blocks;
}

function takeBlock(lines, inline) {
  const first = lines[0];
  if (first.startsWith("```")) {
    lines.shift();
    const body = takeWhile(lines, (line) => !line.startsWith("```"));
    lines.shift();
    return el("pre", {}, body.join("\n"));
  }
  if (first.startsWith("|")) return table(takeWhile(lines, (line) => line.startsWith("|")), inline);
  if (ITEM.test(first)) {
    const items = [];
    while (ITEM.test(lines[0] ?? "")) items.push(el("li", {}, inline(takeParagraph(lines).replace(ITEM, ""))));
    return el(/^\s*-/.test(first) ? "ul" : "ol", {}, items);
  }
  const heading = first.match(/^(#{1,4}) (.*)/);
  if (!heading) return el("p", {}, inline(takeParagraph(lines)));
  lines.shift();
  return el(`h${heading[1].length + 1}`, {}, inline(heading[2]));
}

function takeParagraph(lines) {
  return [lines.shift(), ...takeWhile(lines, (line) => !ENDS_PARAGRAPH.test(line))].join(" ");
}

function takeWhile(lines, belongs) {
  const end = lines.findIndex((line) => !belongs(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}

function table([head, , ...rows], inline) {
  const cells = (line) => line.split(/(?<!\\)\|/).slice(1, -1).map((cell) => cell.trim().replaceAll("\\|", "|"));
  const row = (tag, line) => el("tr", {}, cells(line).map((cell) => el(tag, {}, inline(cell))));
  return el("table", {}, el("thead", {}, row("th", head)), el("tbody", {}, rows.map((line) => row("td", line))));
}
