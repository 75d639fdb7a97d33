// What the list keeps of a record: never more than a line, however large the record is.
/** @import { RawRecord } from "../app/types.js" */
import { hereWith } from "../app/links.js";
import { h } from "../ui/dom.js";
import { count, plural, time } from "../ui/format.js";
import { badge } from "../ui/parts.js";
import { colourJson } from "./json.js";
import { decodeBase64, hex } from "./payload.js";
import { absent, spaced } from "./spaces.js";

const PREVIEW_LENGTH = 200;
const PREVIEW_BASE64 = 32;

let notes = 0;

/** @typedef {{ text: string } | { hex: string } | null} Preview */

/**
 * @typedef {object} Row
 * @property {number} partition
 * @property {number} offset
 * @property {number} timestamp
 * @property {Preview} key
 * @property {Preview} value
 * @property {number} headers
 */

/** @type {(record: RawRecord) => Row} */
export const rowOf = ({ partition, offset, timestamp, key, keyBase64, text, base64, headers }) => ({
  partition,
  offset,
  timestamp,
  key: preview(key, keyBase64),
  value: preview(text, base64),
  headers: headers?.length ?? 0,
});

export function listHead() {
  const titles = ["Offset", "Partition", "Time", "Key", "Value"];
  return h("thead", {}, h("tr", {}, titles.map((title) => h("th", { scope: "col" }, title))));
}

/** @param {Row} row */
export function recordLine({ partition, offset, timestamp, key, value, headers }) {
  const id = `${partition}-${offset}`;
  const label = `Partition ${partition}, offset ${offset}`;
  const mark = headers > 0 && badge("plain", plural(headers, "header"));
  return h(
    "tr",
    { "data-key": id, "data-record": id },
    h("td", {}, h("a", { href: hereWith({ record: id }), "aria-label": label }, offset)),
    h("td", {}, partition),
    h("td", {}, time(timestamp)),
    h("td", {}, key ? shownKey(key) : absent("none")),
    h("td", {}, mark, value ? shown(value) : badge("warn", "tombstone")),
  );
}

/** @param {string} text */
export const noteLine = (text) => h("tr", { class: "note", "data-key": ++notes }, h("td", { colspan: 5 }, text));

/** @param {{ partition: number, from: number, to: number }} gap */
export const gapText = ({ partition, from, to }) =>
  `Partition ${partition} no longer has offsets ${count(from)} to ${count(to - 1)}.`;

/** @type {(text?: string, base64?: string) => Preview} */
function preview(text, base64) {
  // A bare slice would keep the whole string alive.
  if (text !== undefined) return { text: text.length > PREVIEW_LENGTH ? cut(text) : text };
  if (base64 === undefined) return null;
  return { hex: hex(decodeBase64(base64.slice(0, PREVIEW_BASE64))) + (base64.length > PREVIEW_BASE64 ? " …" : "") };
}

/** @param {string} text */
const cut = (text) => [...text.slice(0, PREVIEW_LENGTH), "…"].join("");

/** @param {NonNullable<Preview>} part */
export function shownKey(part) {
  return "hex" in part ? [badge("info", "binary"), part.hex] : spaced(part.text);
}

/** @param {NonNullable<Preview>} part */
export function shown(part) {
  return "text" in part && /^\s*[[{]/.test(part.text) ? colourJson(part.text) : shownKey(part);
}
