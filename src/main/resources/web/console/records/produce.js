// The form that writes one record.
/** @import { Header } from "../../millrace.js" */
/** @import { Topic } from "../app/types.js" */
import { codeOf, messageOf, passes, produce } from "../app/api.js";
import { schemaChoice } from "../schemas/choice.js";
import { field, fieldRow, input, numberIn, numberInput, openForm, select, shownFor } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/parts.js";
import { isJson } from "./json.js";
import { hex } from "./payload.js";

const FORMATS = [
  ["json", "JSON"],
  ["text", "Text"],
  ["base64", "Base64"],
  ["tombstone", "Tombstone"],
];

/** The broker remembers a key for two minutes. This leaves time for the request to get there. */
const KEY_LIFETIME_MS = 100_000;

/** @param {Topic} topic */
export function openProduce(topic) {
  const { name, partitions } = topic;
  const send = sender(topic);
  const key = input({ placeholder: "None" });
  const partition = numberInput({ max: partitions - 1, placeholder: "By key" });
  const format = select(FORMATS);
  const value = h("textarea", { rows: 7, spellcheck: "false" });
  const headers = h("textarea", { rows: 2, spellcheck: "false" });
  const schemas = schemaChoice(name);
  const submit = async () => {
    const schema = format.value === "json" ? schemas.value.chosen() : undefined;
    const keySchema = key.value ? schemas.key.chosen() : undefined;
    const { text, base64 } = readPayload(format.value, value.value);
    const fields = { partition: numberIn(partition), headers: readHeaders(headers.value), base64, schema, keySchema };
    // What a schema encodes goes as it was typed, so that its numbers keep every digit.
    const parts = [
      JSON.stringify({ ...fields, text: schema ? undefined : text }).slice(1, -1),
      key.value && `"key":${keySchema && isJson(key.value) ? key.value : JSON.stringify(key.value)}`,
      schema && `"value":${text}`,
    ];
    const place = await send(`{${parts.filter(Boolean)}}`);
    toast(`Stored in partition ${place.partition} at offset ${place.offset}`);
  };
  openForm(
    { title: `Produce to ${name}`, action: "Produce", submit },
    field("Key", key),
    schemas.key.element,
    fieldRow(field("Format", format), field("Partition", partition)),
    shownFor(format, ["json", "text", "base64"], field("Value", value)),
    shownFor(format, ["json"], h("div", { class: "optional" }, schemas.value.element)),
    field("Headers", headers, "One a line, as name: value. Any further spaces are kept."),
  );
}

/**
 * Stores a record once, however often it is sent. Each opening of the form has its own, so that the same record can be
 * stored twice on purpose.
 * @param {Topic} topic
 */
function sender(topic) {
  /** The records that got no answer, and so may be stored. @type {Map<string, { key: string, sentMs: number }>} */
  const inDoubt = new Map();
  /** @param {string} content The record as JSON. */
  return async (content) => {
    const attempt = inDoubt.get(content) ?? { key: randomKey(), sentMs: Date.now() };
    if (Date.now() - attempt.sentMs > KEY_LIFETIME_MS) {
      inDoubt.delete(content);
      throw new Error(
        "This record may be stored already, and it is now too late for the broker to know it again. " +
          "Look for it among the records, or press Produce to send it regardless.",
      );
    }
    try {
      return await produce(topic, content, attempt.key);
    } catch (error) {
      if (!passes(error) && codeOf(error) !== "internal") throw error;
      inDoubt.set(content, attempt);
      const advice = "Press Produce again: it is stored only once.";
      throw new Error(`${messageOf(error).replace(/\.?$/, ".")} ${advice}`, { cause: error });
    }
  };
}

/** Only a secure page has `crypto.randomUUID`. */
const randomKey = () => hex(crypto.getRandomValues(new Uint8Array(16))).replaceAll(" ", "");

/**
 * JSON goes as the text that was typed, so that its numbers keep every digit.
 * @param {string} format
 * @param {string} text
 */
function readPayload(format, text) {
  if (format === "tombstone") return {};
  if (format === "base64") return { base64: text.replace(/\s/g, "") };
  try {
    if (format === "json") JSON.parse(text);
  } catch (error) {
    throw new Error(`The value is not JSON: ${messageOf(error)}`, { cause: error });
  }
  return { text };
}

/** @type {(text: string) => Header[]} */
function readHeaders(text) {
  return text.split("\n").flatMap((line, index) => {
    const colon = line.indexOf(":");
    if (line.trim() === "") return [];
    if (colon < 1) throw new Error(`Line ${index + 1} of the headers is not name: value.`);
    return { name: line.slice(0, colon), text: line.slice(colon + 1).replace(/^ /, "") };
  });
}
