// Records a page at a time, in the broker's order. Pages meet at an offset in each partition, which the link holds.
/** @import { Offsets } from "../../millrace.js" */
/** @import { RecordPage } from "../app/types.js" */
/** @import { List, Search } from "./browser.js" */
import { readRecords } from "../app/api.js";
import { hereWith, NO_DRAWER } from "../app/links.js";
import { h, patch } from "../ui/dom.js";
import { plural, sum } from "../ui/format.js";
import { badge, empty, loading, muted } from "../ui/parts.js";
import { gapText, noteLine, recordLine, rowOf } from "./rows.js";

const PAGE_RECORDS = 100;

/**
 * @param {Search} search
 * @param {List} list
 * @param {AbortSignal} signal
 */
export async function showPage(search, list, signal) {
  const { topic, from, filter, partition, before } = search;
  // The page before a place is read the other way from there, and turned round.
  const isBackward = (from === "newest") !== Boolean(before);
  const query = { filter, partition, limit: PAGE_RECORDS, order: isBackward ? "newest" : "oldest", ...startOf(search) };
  list.show([], loading(filter ? "Searching…" : "Loading…"));
  try {
    const page = await readRecords(topic, query, signal);
    const sign = isBackward ? -1 : 1;
    const left = sum(Object.entries(page.ends), ([at, end]) => Math.max(0, sign * (end - (page.offsets[at] ?? 0))));
    const rest = left ? `, with ${plural(left, "offset")} to go` : `, to the ${isBackward ? "oldest" : "end"}`;
    const start = left === 0 && `, from the ${isBackward ? "oldest" : "newest"}`;
    const unevaluated = page.unevaluated && `Filter not evaluated on ${plural(page.unevaluated, "record")}`;
    patch(
      list.status,
      muted(plural(page.records.length, "record"), before ? start : rest),
      unevaluated ? badge("warn", unevaluated, "They lack a field, or it has another type, and are left out") : null,
      pageLinks(search, page, left > 0),
    );
    const records = page.records.map((record) => recordLine(rowOf(record)));
    const lines = [...page.gaps.map((gap) => noteLine(gapText(gap))), ...(before ? records.reverse() : records)];
    const further = `The search goes on with the ${before ? "previous" : "next"} page.`;
    const none = before ? "No records before here" : from === "newest" ? "No records" : "No records from here on";
    list.show(lines, left > 0 ? empty("No match so far", further) : empty(filter ? "No record matches" : none));
  } catch (error) {
    if (!signal.aborted) list.fail(error);
  }
}

/**
 * Reads a place as a link has it: PARTITION-OFFSET for each partition, joined by underscores.
 * @type {(text: string) => Offsets | undefined}
 */
export function offsetsIn(text) {
  if (!/^\d+-\d{1,15}(_\d+-\d{1,15})*$/.test(text)) return undefined;
  return Object.fromEntries(text.split("_").map((at) => at.split("-").map(Number)));
}

/** @type {(search: Search) => { offsets?: Offsets, time?: number }} */
function startOf({ from, after, before, partition = 0, offset, time }) {
  if (before ?? after) return { offsets: before ?? after };
  if (from === "offset") return { offsets: { [partition]: offset } };
  return from === "time" ? { time } : {};
}

/** @type {(search: Search, page: RecordPage, hasMore: boolean) => HTMLElement[]} */
function pageLinks({ from, after, before }, page, hasMore) {
  const reached = hasMore ? page.offsets : undefined;
  const previous = before ? reached : (after ?? (["time", "offset"].includes(from) ? startIn(page) : undefined));
  const next = before ?? reached;
  if (!previous && !next) return [];
  return [
    pageLink("First", (before ?? after) && {}),
    pageLink("Previous", previous && { before: previous }),
    pageLink("Next", next && { after: next }),
  ];
}

/**
 * Where a page of the oldest first begins, unless nothing can be before it.
 * @param {RecordPage} page
 */
function startIn({ records, offsets }) {
  const firsts = records.map(({ partition, offset }) => [partition, offset]).reverse();
  /** @type {Offsets} */
  const start = { ...offsets, ...Object.fromEntries(firsts) };
  return Object.values(start).some((offset) => offset > 0) ? start : undefined;
}

/**
 * One that leads nowhere keeps its place, or else another would move under the pointer.
 * @type {(name: string, place?: { after?: Offsets, before?: Offsets }) => HTMLElement}
 */
function pageLink(name, place) {
  if (!place) return h("button", { disabled: true }, `${name} page`);
  const [after, before] = [place.after, place.before].map((offsets) =>
    Object.entries(offsets ?? {}).map((at) => at.join("-")).join("_"),
  );
  const link = hereWith({ ...NO_DRAWER, after, before });
  return h("a", { id: `${name.toLowerCase()}-page`, class: "button", href: link }, `${name} page`);
}
