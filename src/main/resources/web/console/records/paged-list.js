// Records from a chosen place on, oldest first, a page at a time.
/** @import { Offsets } from "../../millrace.js" */
/** @import { List, Search } from "./browser.js" */
import { readRecords } from "../app/api.js";
import { hereWith } from "../app/links.js";
import { h, patch } from "../ui/dom.js";
import { plural, sum } from "../ui/format.js";
import { empty, loading, muted } from "../ui/parts.js";
import { gapLine, interleave, recordLine, rowOf } from "./rows.js";

const PAGE_RECORDS = 100;

/**
 * @param {Search} search
 * @param {List} list
 * @param {AbortSignal} signal
 */
export async function showPage(search, list, signal) {
  const { topic, filter, partition, after } = search;
  list.show([], loading(filter ? "Searching…" : "Loading…"));
  try {
    const page = await readRecords(topic, { filter, partition, limit: PAGE_RECORDS, ...startOf(search) }, signal);
    const left = sum(Object.entries(page.ends), ([at, end]) => Math.max(0, end - (page.offsets[at] ?? 0)));
    const next = hereWith({ after: Object.entries(page.offsets).map((at) => at.join("-")).join("_"), record: "" });
    patch(
      list.status,
      muted(plural(page.records.length, "record"), left ? `, with ${plural(left, "offset")} to go` : ", to the end"),
      after && h("a", { id: "first-page", class: "button", href: hereWith({ after: "", record: "" }) }, "First page"),
      left > 0 && h("a", { id: "next-page", class: "button", href: next }, "Next page"),
    );
    const lines = [...page.gaps.map(gapLine), ...interleave(page.records.map(rowOf)).map(recordLine)];
    if (left > 0) list.show(lines, empty("No match so far", "The search goes on with the next page."));
    else list.show(lines, empty(filter ? "No record matches" : "No records from here on"));
  } catch (error) {
    if (!signal.aborted) list.fail(error);
  }
}

/** @type {(search: Search) => { offsets: Offsets } | { time: number } | { from: string }} */
function startOf({ from, after, partition = 0, offset, time }) {
  if (after) return { offsets: Object.fromEntries(after.split("_").map((at) => at.split("-").map(Number))) };
  if (from === "offset") return { offsets: { [partition]: offset } };
  return from === "time" ? { time } : { from: "earliest" };
}
