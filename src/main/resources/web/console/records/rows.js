// What the list keeps of a record: never more than a line, however large the record is.
/** @import { RecordSchema } from "../../millrace.js" */
/** @import { Content } from "../ui/dom.js" */
/** @import { RawRecord } from "../app/types.js" */
import { hereWith } from "../app/links.js";
import { schemaLabel } from "../schemas/names.js";
import { h } from "../ui/dom.js";
import { count, plural, time } from "../ui/format.js";
import { badge } from "../ui/parts.js";
import { absent, spaced } from "../ui/spaces.js";
import { colourJson } from "./json.js";
import { decodeBase64, hex } from "./payload.js";

const PREVIEW_LENGTH = 200;
const PREVIEW_BASE64 = 32;

let notes = 0;

/** @typedef {{ text: string, schema?: RecordSchema } | { hex: string, error?: string } | null} Preview */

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
export const rowOf = ({ partition, offset, timestamp, key, keyBase64, text, base64, headers, ...rest }) => ({
  partition,
  offset,
  timestamp,
  key: preview(key, keyBase64, rest.keySchema, rest.keySchemaError),
  value: preview(text, base64, rest.schema, rest.schemaError),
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
    h("td", {}, oneLine(key ? shownKey(key) : absent("none"))),
    h("td", {}, oneLine(mark, value ? shown(value) : badge("warn", "tombstone"))),
  );
}

/** @type {(...content: Content[]) => HTMLElement} A cell's content, of which the start shows if it is too long. */
export const oneLine = (...content) => h("span", { class: "line" }, h("span", {}, ...content));

/** @param {string} text */
export const noteLine = (text) => h("tr", { class: "note", "data-key": ++notes }, h("td", { colspan: 5 }, text));

/** @param {{ partition: number, from: number, to: number }} gap */
export const gapText = ({ partition, from, to }) =>
  `Partition ${partition} no longer has offsets ${count(from)} to ${count(to - 1)}.`;

/** @type {(text?: string, base64?: string, schema?: RecordSchema, error?: string) => Preview} */
function preview(text, base64, schema, error) {
  // A bare slice would keep the whole string alive.
  if (text !== undefined) return { text: text.length > PREVIEW_LENGTH ? cut(text) : text, schema };
  if (base64 === undefined) return null;
  const start = hex(decodeBase64(base64.slice(0, PREVIEW_BASE64)));
  return { hex: start + (base64.length > PREVIEW_BASE64 ? " …" : ""), error };
}

/** @param {string} text */
const cut = (text) => [...text.slice(0, PREVIEW_LENGTH), "…"].join("");

/** @param {NonNullable<Preview>} part */
export function shownKey(part) {
  if ("text" in part) return part.schema ? colourJson(part.text) : spaced(part.text);
  return [part.error ? badge("bad", "not decoded", part.error) : badge("info", "binary"), part.hex];
}

/** @param {NonNullable<Preview>} part */
export function shown(part) {
  if ("text" in part && part.schema) return [badge("info", schemaLabel(part.schema)), ...colourJson(part.text)];
  return "text" in part && /^\s*[[{]/.test(part.text) ? colourJson(part.text) : shownKey(part);
}
