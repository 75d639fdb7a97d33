// JSON is laid out from its text and never from parsed values, so that numbers keep every digit.
import { h } from "../ui/dom.js";
import { spaced } from "../ui/spaces.js";

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/.source;
const TOKENS = new RegExp(`${STRING}|\\{\\s*\\}|\\[\\s*\\]|[[\\]{},:]|[^\\s"[\\]{},:]+`, "g");
const COLOURED = new RegExp(`(${STRING}\\s*:)|(${STRING}|".*)|(-?\\d[\\d.eE+-]*|true|false|null)|[^"\\dtfn-]+|.`, "gs");
const MOST_INDENTS = 32;

/** @param {string} text */
export function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} json */
export function indentJson(json) {
  let depth = 0;
  /** @param {number} change */
  const newLine = (change) => `\n${"  ".repeat(Math.min(MOST_INDENTS, (depth += change)))}`;
  return (json.match(TOKENS) ?? [])
    .map((token) => {
      if (token === "{" || token === "[") return token + newLine(1);
      if (token === "}" || token === "]") return newLine(-1) + token;
      if (token === ",") return token + newLine(0);
      return token === ":" ? ": " : token;
    })
    .join("");
}

/**
 * Leaves out no character, even of JSON that is cut short or wrong.
 * @param {string} text
 */
export function colourJson(text) {
  return [...text.matchAll(COLOURED)].map(([token, name, string, literal]) => {
    const kind = (name && "json-name") || (string && "json-string") || (literal && "json-literal");
    return kind ? h("span", { class: kind }, literal ?? spaced(token)) : token;
  });
}
