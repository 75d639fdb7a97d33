// The record browser: where to read, a filter, and the list.
/** @import { PageContext } from "../app/types.js" */
/** @import { Tab } from "../pages/topic.js" */
/** @import { Content } from "../ui/dom.js" */
import { codeOf, messageOf } from "../app/api.js";
import { go, hereWith, href } from "../app/links.js";
import { field, numberInput, select, shownFor, timeInput } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { button, failure } from "../ui/parts.js";
import { openRecord } from "./detail.js";
import { filterField } from "./filter-field.js";
import { showLive } from "./live-list.js";
import { showPage } from "./paged-list.js";
import { listHead } from "./rows.js";

const STARTS = [
  ["live", "Live"],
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
 * @returns {Tab}
 */
export function recordsTab({ name, query, signal }) {
  const search = searchOf(name, query);
  const controls = searchForm(search);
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
    void openRecord(name, line.dataset.record, signal);
  };
  lines.onkeydown = stepThrough;

  if (search.from === "live") showLive(search, list, signal);
  else void showPage(search, list, signal);
  const linked = query.get("record");
  if (linked?.match(/^\d+-\d+$/)) void openRecord(name, linked, signal);
  return {
    content: h("section", { class: "card" }, controls.element, status, table, instead),
    show: ({ partitions }) => (controls.partition.max = String(partitions - 1)),
  };
}

/**
 * @param {string} topic
 * @param {URLSearchParams} query
 */
function searchOf(topic, query) {
  /** @param {string} name */
  const number = (name) => (/^\d+$/.test(query.get(name) ?? "") ? Number(query.get(name)) : undefined);
  const from = STARTS.find(([id]) => id === query.get("from"))?.[0] ?? "live";
  return {
    topic,
    from,
    partition: number("partition") ?? (from === "offset" ? 0 : undefined),
    offset: number("offset") ?? 0,
    time: number("time") ?? Math.floor(Date.now() / 60_000 - 15) * 60_000,
    filter: query.get("filter")?.trim() ?? "",
    /** Where the page before ended. */
    after: query.get("after"),
  };
}

/** @param {Search} search */
function searchForm(search) {
  const from = select(STARTS, search.from, { id: "from" });
  const partition = numberInput({ id: "partition", value: search.partition, placeholder: "All" });
  const offset = numberInput({ id: "offset", value: search.offset, required: true });
  const time = timeInput(search.time, { id: "time", required: true });
  const filter = filterField(search.filter);
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const place = {
      time: from.value === "time" ? new Date(time.value).getTime() : null,
      offset: from.value === "offset" ? offset.value : null,
    };
    const query = { from: from.value, partition: partition.value, ...place, filter: filter.control.value.trim() };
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
  from.addEventListener("change", () => ["live", "earliest"].includes(from.value) && element.requestSubmit());
  return { element, partition, refuseFilter: filter.refuse };
}

/** @param {KeyboardEvent} event */
function stepThrough(event) {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  const links = [.../** @type {Element} */ (event.currentTarget).querySelectorAll("a")];
  links[links.findIndex((link) => link === event.target) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  event.preventDefault();
}
