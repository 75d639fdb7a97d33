// One record in full. It is read anew, since the list keeps only a line of it.
/** @import { RawRecord } from "../app/types.js" */
import { codeOf, lookUpKey, readRecords } from "../app/api.js";
import { remember } from "../app/links.js";
import { openDialog } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { bytes, count, time, visible } from "../ui/format.js";
import { badge, button, empty, failure, loading, muted } from "../ui/parts.js";
import { colourJson, indentJson, isJson } from "./json.js";
import { decodeBase64, hex, hexDump } from "./payload.js";

const MOST_CHARACTERS = 100_000;
const MOST_BYTES = 4096;
const MOST_HEADERS = 200;
const MOST_HEADER_CHARACTERS = 2000;

/**
 * @param {string} topic
 * @param {string} id PARTITION-OFFSET
 * @param {AbortSignal} signal
 */
export function openRecord(topic, id, signal) {
  const [partition, offset] = id.split("-").map(Number);
  return openDrawer(`Partition ${partition}, offset ${offset}`, ["record", id], signal, async () => {
    const { records } = await readRecords(topic, { partition, offsets: { [partition]: offset }, limit: 1 }, signal);
    const gone = empty("There is no record here", "Retention or compaction has removed it, or it was never written.");
    return records[0]?.offset === offset ? describe(records[0], `${topic}-${id}`) : gone;
  });
}

/** @type {(topic: string, key: string, signal: AbortSignal) => Promise<void>} */
export function openKey(topic, key, signal) {
  return openDrawer(`Key ${brief(key)}`, ["key", key], signal, async () => {
    try {
      const record = await lookUpKey(topic, key, signal);
      const place = section("Place", [], h("p", {}, `Partition ${record.partition}, offset ${record.offset}`));
      return [place, ...describe(record, `${topic}-${record.partition}-${record.offset}`)];
    } catch (error) {
      if (codeOf(error) !== "unknown_key") throw error;
      return empty("This key has no record", "It was deleted or never written, or retention has removed it.");
    }
  });
}

/**
 * @param {string} title
 * @param {[name: string, value: string]} state What the address holds while it is open.
 * @param {AbortSignal} signal
 * @param {() => Promise<HTMLElement | HTMLElement[]>} load
 */
async function openDrawer(title, [name, value], signal, load) {
  const body = h("div", { class: "record" }, loading());
  const dialog = openDialog(title, "drawer", body);
  remember({ [name]: value });
  dialog.addEventListener("close", () => remember({ [name]: "" }), { signal });
  patch(body, await load().catch((error) => failure(error)));
}

/** @type {(record: RawRecord, fileName: string) => HTMLElement[]} */
function describe({ timestamp, key, keyBase64, text, base64, headers = [] }, fileName) {
  const rows = headers
    .slice(0, MOST_HEADERS)
    .map((header) => h("tr", {}, h("th", { scope: "row" }, brief(header.name)), h("td", {}, headerValue(header))));
  return [
    section("Time", [], h("p", {}, time(timestamp), " ", muted(`local, ${timestamp} ms since 1970`))),
    payload("Key", key, keyBase64, `${fileName}-key`) ?? section("Key", [], h("p", {}, muted("None"))),
    payload("Value", text, base64, fileName) ??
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

/** @type {(title: string, text: string | undefined, base64: string | undefined, file: string) => HTMLElement | null} */
function payload(title, text, base64, file) {
  if (text === undefined && base64 === undefined) return null;
  const exact = text === undefined ? decodeBase64(base64 ?? "") : new TextEncoder().encode(text);
  const kind = text === undefined ? "binary" : isJson(text) ? "JSON" : "text";
  const isCut = text === undefined ? exact.length > MOST_BYTES : text.length > MOST_CHARACTERS;
  const start = text?.slice(0, MOST_CHARACTERS) ?? hexDump(exact.subarray(0, MOST_BYTES));
  const shown = kind === "JSON" && !isCut ? colourJson(indentJson(start)) : visible(start);
  const actions = h(
    "div",
    { class: "end" },
    // Only a secure page has a clipboard.
    navigator.clipboard && copyButton(text ?? base64 ?? "", `Copy ${title.toLowerCase()}`),
    button("Save", () => save(exact, file), { class: "quiet", "aria-label": `Save ${title.toLowerCase()}` }),
  );
  return section(
    title,
    [badge("plain", kind), muted(bytes(exact.length)), actions],
    h("pre", { class: kind.toLowerCase() }, exact.length ? shown : muted("empty")),
    isCut && h("p", { class: "notice" }, "This is only its start. Save it to see the rest."),
  );
}

/** @param {{ text?: string, base64?: string }} header */
function headerValue({ text, base64 }) {
  if (base64 !== undefined) return [badge("info", "binary"), " ", brief(hex(decodeBase64(base64.slice(0, 1000))))];
  return text ? brief(text) : muted(text === "" ? "empty" : "null");
}

/** @param {string} text */
function brief(text) {
  return visible(text.slice(0, MOST_HEADER_CHARACTERS)) + (text.length > MOST_HEADER_CHARACTERS ? "…" : "");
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
