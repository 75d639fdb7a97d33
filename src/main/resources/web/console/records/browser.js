// The record browser: where to read, a filter, and the list.
/** @import { PageContext, Topic } from "../app/types.js" */
/** @import { Tab } from "../pages/topic.js" */
/** @import { Content } from "../ui/dom.js" */
import { codeOf, messageOf } from "../app/api.js";
import { go, hereWith, href } from "../app/links.js";
import { field, numberIn, numberInput, select, shownFor, timeIn, timeInput } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { wholeNumber } from "../ui/format.js";
import { button, failure } from "../ui/parts.js";
import { recordDrawer } from "./drawer.js";
import { filterField } from "./filter-field.js";
import { showLive } from "./live-list.js";
import { offsetsIn, showPage } from "./paged-list.js";
import { listHead } from "./rows.js";

const STARTS = [
  ["live", "Live"],
  ["newest", "Newest"],
  ["earliest", "Oldest"],
  ["time", "From a time"],
  ["offset", "From an offset"],
];

/** @typedef {ReturnType<typeof searchOf>} Search */

/**
 * @typedef {object} List Where a way of reading shows what it has.
 * @property {HTMLElement} status
 * @property {(lines: HTMLElement[], ifNone: Content) => void} show
 * @property {(error: unknown) => void} fail
 * @property {(listener: () => void) => void} onTouch Told when the pointer or the keyboard goes into the list.
 */

/**
 * @param {PageContext} context
 * @param {Topic} topic
 * @returns {Tab}
 */
export function recordsTab({ name, query, signal }, topic) {
  const search = searchOf(name, query);
  const controls = searchForm(search, topic.partitions);
  const open = recordDrawer(name, signal);
  const [status, instead, lines] = [h("div", { class: "tools status" }), h("div"), h("tbody")];
  const table = h("table", { class: "records", "aria-label": "Records", hidden: true }, listHead(), lines);
  /** @type {List} */
  const list = {
    status,
    show(shown, ifNone) {
      table.hidden = shown.length === 0;
      patch(lines, shown);
      patch(instead, table.hidden && ifNone);
    },
    fail(error) {
      const isFilter = codeOf(error) === "bad_filter";
      if (isFilter) controls.refuseFilter(messageOf(error));
      patch(status);
      list.show([], !isFilter && failure(error, button("Try again", () => go(hereWith({})))));
    },
    onTouch(listener) {
      for (const type of ["mousedown", "focusin"]) lines.addEventListener(type, listener);
    },
  };
  lines.onclick = (event) => {
    const line = /** @type {Element} */ (event.target).closest("tr");
    const isSelecting = event.detail > 0 && !getSelection()?.isCollapsed;
    if (!line?.dataset.record || event.ctrlKey || event.metaKey || event.shiftKey || isSelecting) return;
    event.preventDefault();
    line.querySelector("a")?.focus();
    void open({ record: line.dataset.record });
  };
  lines.onkeydown = stepThrough;

  if (search.problems.length > 0) list.show([], failure(new Error(search.problems.join(" "))));
  else if (search.from === "live") showLive(search, list, signal);
  else void showPage(search, list, signal);
  return {
    content: h("section", { class: "card" }, controls.element, status, table, instead),
    show({ partitions }) {
      controls.partition.max = String(partitions - 1);
      controls.partition.dispatchEvent(new Event("input"));
    },
  };
}

/**
 * @param {string} topic
 * @param {URLSearchParams} query
 */
function searchOf(topic, query) {
  /** What the address has that cannot be read. A default in its place would show other records. @type {string[]} */
  const problems = [];
  /** @type {<T>(name: string, parse: (text: string) => T | undefined, expected: string) => T | undefined} */
  const read = (name, parse, expected) => {
    const text = query.get(name);
    const value = text ? parse(text) : undefined;
    if (text && value === undefined) problems.push(`In the address, ${name} must be ${expected}, not “${text}”.`);
    return value;
  };
  const ids = STARTS.map(([id]) => id);
  const implied = ["offset", "time"].find((name) => query.get(name)) ?? "live";
  const from = read("from", (text) => ids.find((id) => id === text), `one of ${ids.join(", ")}`) ?? implied;
  return {
    topic,
    from,
    partition: read("partition", wholeNumber, "a whole number") ?? (from === "offset" ? 0 : undefined),
    offset: read("offset", wholeNumber, "a whole number") ?? 0,
    time: read("time", wholeNumber, "milliseconds since 1970") ?? Math.floor(Date.now() / 60_000 - 15) * 60_000,
    filter: query.get("filter")?.trim() ?? "",
    /** Where the page before this one ends. */
    after: read("after", offsetsIn, "a page's end"),
    /** Where the page after this one begins. */
    before: read("before", offsetsIn, "a page's start"),
    problems,
  };
}

/**
 * @param {Search} search
 * @param {number} partitions
 */
function searchForm(search, partitions) {
  const from = select(STARTS, search.from, { id: "from" });
  const partition = numberInput({ id: "partition", value: search.partition, max: partitions - 1, placeholder: "All" });
  const offset = numberInput({ id: "offset", value: search.offset, required: true });
  const time = timeInput(search.time, { id: "time", required: true });
  const filter = filterField(search.filter);
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const place = {
      time: from.value === "time" ? timeIn(time) : null,
      offset: from.value === "offset" ? numberIn(offset) : null,
    };
    const query = { from: from.value, partition: numberIn(partition), ...place, filter: filter.control.value.trim() };
    go(href(["topics", search.topic, "records"], query));
  };
  const element = h(
    "form",
    { class: "search", role: "search", onsubmit },
    field("Read", from),
    field("Partition", partition),
    shownFor(from, ["time"], field("Time", time)),
    shownFor(from, ["offset"], field("Offset", offset)),
    filter.element,
    h("button", { id: "apply" }, "Apply"),
    filter.problem,
  );
  from.addEventListener("change", () => ["live", "newest", "earliest"].includes(from.value) && element.requestSubmit());
  return { element, partition, refuseFilter: filter.refuse };
}

/** @param {KeyboardEvent} event */
function stepThrough(event) {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  const links = [.../** @type {Element} */ (event.currentTarget).querySelectorAll("a")];
  links[links.findIndex((link) => link === event.target) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  event.preventDefault();
}
