// Text in which white space counts, as in a key, where "a" and "a " are two keys.
import { h } from "./dom.js";
import { codePoint } from "./format.js";

/** What passes for a space or a line end, and is neither. */
const LOOK_ALIKES = /[^\S \t\n]/g;
/** All white space but a single space between words. */
const BLANKS = /(\t|\n| {2,}|(?<!\S) | (?!\S))/;
/** @type {Record<string, string>} */
const KINDS = { " ": "spaces", "\t": "tab", "\n": "newline" };

/** @param {string} text */
export function spaced(text) {
  if (text === "") return absent("empty");
  const parts = text.replace(LOOK_ALIKES, codePoint).split(BLANKS);
  return parts.map((part, index) => (index % 2 ? h("span", { class: `blank ${KINDS[part[0]]}` }, part) : part));
}

/** @type {(word: string) => HTMLElement} Says that there is no text, and looks unlike any. */
export const absent = (word) => h("span", { class: "absent" }, word);
