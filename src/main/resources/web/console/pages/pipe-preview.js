// Tries a filter and a map on a topic's newest records.
/** @import { PreviewedRecord, RawRecord } from "../app/types.js" */
/** @import { Tone } from "../ui/parts.js" */
import { previewPipe } from "../app/api.js";
import { rowOf, shown, shownKey } from "../records/rows.js";
import { h } from "../ui/dom.js";
import { visible } from "../ui/format.js";
import { badge, button, failure, loading, muted } from "../ui/parts.js";

/** @type {Record<PreviewedRecord["outcome"], [Tone, string]>} */
const OUTCOMES = { passed: ["good", "passed"], filtered: ["plain", "filtered out"], failed: ["bad", "failed"] };
const COLUMNS = ["Partition:offset", "Record", "Outcome", "Result"];

/**
 * @param {() => object} definition As it is in the form now.
 * @param {HTMLElement} fields An edit in there clears the results, which no longer hold.
 */
export function pipePreview(definition, fields) {
  const results = h("div", { class: "tried", "aria-live": "polite" });
  let asked = 0;
  fields.addEventListener("input", () => {
    asked++;
    results.replaceChildren();
  });
  const run = async () => {
    const turn = ++asked;
    results.replaceChildren(loading());
    let content;
    try {
      content = tableOf(await previewPipe(definition()));
    } catch (error) {
      content = failure(error);
    }
    if (turn !== asked) return;
    results.replaceChildren(content);
    results.scrollIntoView({ block: "nearest" });
  };
  return h("div", { class: "stack" }, h("div", {}, button("Try on recent records", run)), results);
}

/** @param {PreviewedRecord[]} records */
function tableOf(records) {
  if (records.length === 0) return muted("The topic has no records.");
  const head = h("tr", {}, COLUMNS.map((title) => h("th", { scope: "col" }, title)));
  return h("table", { "aria-label": "Recent records" }, h("thead", {}, head), h("tbody", {}, records.map(lineOf)));
}

/** @param {PreviewedRecord} tried */
function lineOf({ record, outcome, result, error }) {
  return h(
    "tr",
    {},
    h("td", {}, `${record.partition}:${record.offset}`),
    h("td", {}, contentOf(record)),
    h("td", {}, badge(...OUTCOMES[outcome])),
    h("td", {}, result ? contentOf(result) : visible(error ?? "")),
  );
}

/** @param {RawRecord} record */
function contentOf(record) {
  const { key, value } = rowOf(record);
  return [key && h("small", {}, shownKey(key)), h("code", {}, value ? shown(value) : muted("tombstone"))];
}
