// Python text as coloured pieces. It only has to look right: the checker says what is wrong.

const KEYWORDS = new Set(
  `and as assert async await break case class continue def del elif else except finally for from global if import in is
  lambda match nonlocal not or pass raise return try while with yield`.split(/\s+/),
);
const CONSTANTS = new Set(["True", "False", "None"]);
const COMMENT = /#.*/;
const LONG_STRING = /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)/;
const STRING = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/;
const WORD = /\d[\w.]*|[\p{L}_][\p{L}\d_]*/u;
const TOKEN = new RegExp([COMMENT, LONG_STRING, STRING, WORD].map(({ source }) => source).join("|"), "gu");

/** @typedef {{text: string, kind: "plain" | "comment" | "string" | "keyword" | "literal" | "defined"}} Piece */

/**
 * @param {string} code
 * @returns {Piece[]} pieces that make up the whole code, in order
 */
export function pythonPieces(code) {
  /** @type {Piece[]} */
  const pieces = [];
  let end = 0;
  let previous = "";
  for (const { 0: text, index } of code.matchAll(TOKEN)) {
    const kind = kindOf(text, previous, code[index - 1] === ".");
    previous = text;
    if (kind === "plain") continue;
    pieces.push({ text: code.slice(end, index), kind: "plain" }, { text, kind });
    end = index + text.length;
  }
  return [...pieces, { text: code.slice(end), kind: "plain" }];
}

/**
 * @param {string} token
 * @param {string} previous
 * @param {boolean} isAttribute
 * @returns {Piece["kind"]}
 */
function kindOf(token, previous, isAttribute) {
  if (token.startsWith("#")) return "comment";
  if (/^["']/.test(token)) return "string";
  if (/^\d/.test(token) || CONSTANTS.has(token)) return "literal";
  if (previous === "def" || previous === "class") return "defined";
  return KEYWORDS.has(token) && !isAttribute ? "keyword" : "plain";
}
