// The form that writes one record.
/** @import { Header } from "../../millrace.js" */
/** @import { Topic } from "../app/types.js" */
import { messageOf, produce } from "../app/api.js";
import { field, fieldRow, input, numberIn, numberInput, openForm, select, shownFor } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/parts.js";

const FORMATS = [
  ["json", "JSON"],
  ["text", "Text"],
  ["base64", "Base64"],
  ["tombstone", "Tombstone"],
];

/** @param {Topic} topic */
export function openProduce({ name, partitions }) {
  const key = input({ placeholder: "None" });
  const partition = numberInput({ max: partitions - 1, placeholder: "By key" });
  const format = select(FORMATS);
  const value = h("textarea", { rows: 7, spellcheck: "false" });
  const headers = h("textarea", { rows: 2, spellcheck: "false" });
  const submit = async () => {
    const place = await produce(name, {
      key: key.value || undefined,
      partition: numberIn(partition),
      headers: readHeaders(headers.value),
      ...readPayload(format.value, value.value),
    });
    toast(`Stored in partition ${place.partition} at offset ${place.offset}`);
  };
  openForm(
    { title: `Produce to ${name}`, action: "Produce", submit },
    field("Key", key),
    fieldRow(field("Format", format), field("Partition", partition)),
    shownFor(format, ["json", "text", "base64"], field("Value", value)),
    field("Headers", headers, "One a line, as name: value."),
  );
}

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
    return { name: line.slice(0, colon).trim(), text: line.slice(colon + 1).trim() };
  });
}
