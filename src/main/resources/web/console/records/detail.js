// One record in full. It is read anew, since the list keeps only a line of it.
/** @import { RecordSchema } from "../../millrace.js" */
/** @import { RawRecord } from "../app/types.js" */
import { codeOf, lookUpKey, readRecords } from "../app/api.js";
import { schemaSource } from "../schemas/links.js";
import { schemaLabel } from "../schemas/names.js";
import { h } from "../ui/dom.js";
import { bytes, count, time, wholeNumber } from "../ui/format.js";
import { badge, button, empty, muted } from "../ui/parts.js";
import { absent, spaced } from "../ui/spaces.js";
import { colourJson, indentJson, isJson } from "./json.js";
import { decodeBase64, hex, hexDump } from "./payload.js";

const MOST_CHARACTERS = 100_000;
const MOST_BYTES = 4096;
const MOST_HEADERS = 200;
const MOST_HEADER_CHARACTERS = 2000;

/** @typedef {{ title: string, content: Promise<HTMLElement | HTMLElement[]> }} Detail */

/** A key or a value. @typedef {{ text?: string, base64?: string, schema?: RecordSchema, error?: string }} Part */

/** @type {(topic: string, id: string, signal: AbortSignal) => Detail} The id is PARTITION-OFFSET. */
export function recordDetail(topic, id, signal) {
  const [partition, offset, ...rest] = id.split("-").map(wholeNumber);
  if (partition === undefined || offset === undefined || rest.length > 0) {
    return { title: "Record", content: Promise.reject(new Error(`“${id}” is not a partition and an offset.`)) };
  }
  const load = async () => {
    const record = await readOne(topic, { partition, offset, raw: true }, signal);
    const why = "Retention or compaction has removed it, it belongs to no committed transaction, or it is yet to come.";
    return record ? describe(topic, record, signal) : empty("There is no record here", why);
  };
  return { title: `Partition ${partition}, offset ${offset}`, content: load() };
}

/** @type {(topic: string, key: string, signal: AbortSignal) => Detail} */
export function keyDetail(topic, key, signal) {
  const load = async () => {
    try {
      const record = await lookUpKey(topic, key, signal);
      const place = section("Place", [], h("p", {}, `Partition ${record.partition}, offset ${record.offset}`));
      return [place, ...(await describe(topic, record, signal))];
    } catch (error) {
      if (codeOf(error) !== "unknown_key") throw error;
      return empty("This key has no record", "It was deleted or never written, or retention has removed it.");
    }
  };
  return { title: `Key ${brief(key)}`, content: load() };
}

/**
 * @param {string} topic
 * @param {{ partition: number, offset: number, raw?: true }} place
 * @param {AbortSignal} signal
 * @returns {Promise<RawRecord | undefined>}
 */
async function readOne(topic, { partition, offset, raw }, signal) {
  const range = { offsets: { [partition]: offset }, until: { [partition]: offset + 1 } };
  return (await readRecords(topic, { partition, ...range, raw }, signal)).records[0];
}

/** @type {(topic: string, stored: RawRecord, signal: AbortSignal) => Promise<HTMLElement[]>} */
async function describe(topic, stored, signal) {
  const { partition, offset, timestamp, key, keyBase64, text, base64, headers = [] } = stored;
  const fileName = `${topic}-${partition}-${offset}`;
  // What has a schema begins with a zero byte.
  const mayHaveSchema = [keyBase64, base64].some((each) => each?.startsWith("A"));
  const decoded = mayHaveSchema ? await readOne(topic, { partition, offset }, signal) : undefined;
  const { keySchema, keySchemaError, schema, schemaError } = decoded ?? {};
  const parts = {
    key: { text: keySchema ? decoded?.key : key, base64: keyBase64, schema: keySchema, error: keySchemaError },
    value: { text: schema ? decoded?.text : text, base64, schema, error: schemaError },
  };
  const [keySource, valueSource] = await Promise.all(
    [keySchema, schema].map((each) => each && schemaSource(each, topic, signal)),
  );
  const rows = headers
    .slice(0, MOST_HEADERS)
    .map((header) => h("tr", {}, h("th", { scope: "row" }, spaced(brief(header.name))), headerValue(header)));
  return [
    section("Time", [], h("p", {}, time(timestamp), " ", muted(`local, ${timestamp} ms since 1970`))),
    payload("Key", parts.key, `${fileName}-key`, keySource) ?? section("Key", [], h("p", {}, muted("None"))),
    payload("Value", parts.value, fileName, valueSource) ??
      section("Value", [badge("warn", "tombstone")], h("p", {}, muted("None. Compaction will drop its key."))),
    section(
      "Headers",
      [headers.length > rows.length && muted(`The first ${rows.length} of ${count(headers.length)}`)],
      rows.length ? h("table", {}, h("tbody", {}, rows)) : h("p", {}, muted("None")),
    ),
  ];
}

/** @type {(title: string, beside: (Node | false | undefined)[], ...content: (Node | false)[]) => HTMLElement} */
function section(title, beside, ...content) {
  return h("section", { "aria-label": title }, h("header", {}, h("h3", {}, title), beside), content);
}

/** @type {(title: string, part: Part, file: string, source?: HTMLElement) => HTMLElement | null} */
function payload(title, { text, base64, schema, error }, file, source) {
  if (text === undefined && base64 === undefined) return null;
  const exact = base64 !== undefined ? decodeBase64(base64) : new TextEncoder().encode(text);
  const kind = text === undefined ? "binary" : isJson(text) ? "JSON" : "text";
  const isCut = text === undefined ? exact.length > MOST_BYTES : text.length > MOST_CHARACTERS;
  const start = text?.slice(0, MOST_CHARACTERS) ?? hexDump(exact.subarray(0, MOST_BYTES));
  // In a key, white space around JSON makes it another key.
  const isKey = title === "Key" && kind !== "binary" && !schema;
  const shown = isKey ? spaced(start) : kind === "JSON" && !isCut ? colourJson(indentJson(start)) : start;
  const actions = h(
    "div",
    { class: "end" },
    // Only a secure page has a clipboard.
    navigator.clipboard && copyButton(text ?? base64 ?? "", `Copy ${title.toLowerCase()}`),
    button("Save", () => save(exact, file), { class: "quiet", "aria-label": `Save ${title.toLowerCase()}` }),
  );
  return section(
    title,
    [schema ? badge("info", schemaLabel(schema)) : badge("plain", kind), muted(bytes(exact.length)), actions],
    source ?? false,
    error !== undefined && h("p", { class: "source problem" }, `Not decoded: ${error}`),
    h("pre", { class: kind.toLowerCase() }, exact.length ? shown : absent("empty")),
    isCut && h("p", { class: "notice" }, `This is only its start. ${schema ? "Copy" : "Save"} it to see the rest.`),
  );
}

/** @param {{ text?: string, base64?: string }} header */
function headerValue({ text, base64 }) {
  if (base64 === undefined) return h("td", {}, text === undefined ? absent("null") : spaced(brief(text)));
  return h("td", {}, badge("info", "binary"), " ", brief(hex(decodeBase64(base64.slice(0, 1000)))));
}

/** @param {string} text */
function brief(text) {
  return text.slice(0, MOST_HEADER_CHARACTERS) + (text.length > MOST_HEADER_CHARACTERS ? "…" : "");
}

/** @type {(text: string, label: string) => HTMLElement} */
function copyButton(text, label) {
  const copy = async () => {
    element.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not allowed");
  };
  const element = button("Copy", copy, { class: "quiet", "aria-label": label });
  return element;
}

/** @type {(content: Uint8Array<ArrayBuffer>, fileName: string) => void} */
function save(content, fileName) {
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), 10_000);
}
