// A topic as a table: each key's newest record, live, and the lookup of one key.
/** @import { PageContext } from "../app/types.js" */
/** @import { Tab } from "../pages/topic.js" */
/** @import { OpenDrawer } from "./drawer.js" */
/** @import { KeyRow } from "./latest.js" */
import { codeOf, messageOf, openSocket } from "../app/api.js";
import { go, hereWith, href } from "../app/links.js";
import { field, input } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { count, plural, time } from "../ui/format.js";
import { badge, button, empty, failure, loading, muted } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { recordDrawer } from "./drawer.js";
import { filterField } from "./filter-field.js";
import { Latest, MOST_KEYS } from "./latest.js";
import { linkBadge } from "./live-list.js";
import { oneLine, shown, shownKey } from "./rows.js";

const PAINT_MS = 250;

/**
 * @param {PageContext} context
 * @returns {Tab}
 */
export function keysTab({ name, query, signal }) {
  const filter = query.get("filter")?.trim() ?? "";
  const filtering = filterField(filter);
  const [status, notes, instead] = [h("div", { class: "tools status" }), h("div", { class: "notes" }), h("div")];
  const open = recordDrawer(name, signal);
  const table = keysTable(open, () => (latest.isSample ? null : noKeys(filter)));

  const client = openSocket(signal, () => (latest.isChanged = true));
  const latest = new Latest(client, name, filter);
  const paint = () => {
    if (!latest.isChanged) return;
    latest.isChanged = false;
    const { rows, isSample, isComplete, isBehind } = latest;
    const isLate = client.status === "connected" && (!isComplete || isBehind);
    const state = isLate ? badge("warn", rows ? "Catching up…" : "Loading…") : linkBadge(client.status, "");
    const size = rows && muted(isSample ? `${rows.length} of the keys` : plural(rows.length, "key"));
    patch(status, h("span", { role: "status" }, state), size);
    patch(notes, notesOn(latest, filter));
    patch(instead, !rows && loading("Finding each key's newest record. A large topic takes a while at first…"));
    if (rows) table.show(rows);
    else patch(table.element);
  };
  const painter = setInterval(paint, PAINT_MS);
  signal.addEventListener("abort", () => clearInterval(painter));
  paint();
  latest.run().catch((error) => {
    clearInterval(painter);
    const isFilter = codeOf(error) === "bad_filter";
    if (isFilter) filtering.refuse(messageOf(error));
    for (const part of [status, notes, table.element]) patch(part);
    patch(instead, !isFilter && failure(error, button("Try again", () => go(hereWith({})))));
  });

  const forms = h("div", { class: "forms" }, filterForm(name, filtering), lookupForm(query.get("key"), open));
  return {
    content: h("section", { class: "card keys" }, forms, status, notes, table.element, instead),
    show: ({ logs }) => latest.compareWith(logs),
  };
}

/** @type {(topic: string, filtering: ReturnType<typeof filterField>) => HTMLElement} */
function filterForm(topic, { control, element, problem }) {
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    go(href(["topics", topic, "keys"], { filter: control.value.trim() }));
  };
  const apply = h("button", { id: "apply" }, "Apply");
  return h("form", { class: "search", role: "search", onsubmit }, element, apply, problem);
}

/** @type {(key: string | null, open: OpenDrawer) => HTMLElement} */
function lookupForm(key, open) {
  const control = input({ id: "key", value: key, required: true });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    void open({ key: control.value });
  };
  return h("form", { class: "search", onsubmit }, field("Key", control), h("button", {}, "Look up"));
}

/** @type {(open: OpenDrawer, ifNone: () => HTMLElement | null) => Table<KeyRow>} */
function keysTable(open, ifNone) {
  /** @param {KeyRow} row */
  const keyLink = ({ partition, offset, key }) => {
    const id = `${partition}-${offset}`;
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      void open({ record: id });
    };
    return h("a", { class: "name", href: hereWith({ record: id, key: "" }), onclick }, key && shownKey(key));
  };
  return new Table({
    label: "Latest by key",
    key: (/** @type {KeyRow} */ row) => row.id,
    empty: ifNone,
    columns: [
      { title: "Key", cell: (row) => oneLine(keyLink(row)), order: (row) => row.id },
      { title: "Value", cell: (row) => row.value && oneLine(shown(row.value)) },
      { title: "Time", class: "number wide", cell: (row) => time(row.timestamp), order: (row) => row.timestamp },
    ],
  });
}

/** @type {(latest: Latest, filter: string) => (HTMLElement | false)[]} */
function notesOn({ isSample, unevaluated }, filter) {
  const many = `More than ${count(MOST_KEYS)} keys ${filter ? "match" : "have a record"}, so this is only a sample.`;
  const advice = `${filter ? "Narrow the" : "Give a"} filter, or look up a key.`;
  const skipped = `The filter could not be evaluated on ${plural(unevaluated, "record")}, which it leaves out.`;
  return [
    isSample && h("p", { class: "notice" }, `${many} ${advice}`),
    unevaluated > 0 && h("p", { class: "notice" }, skipped),
  ];
}

/** @param {string} filter */
function noKeys(filter) {
  if (filter) return empty("No key's newest record matches", "One that does will appear here.");
  return empty("No keys yet", "Records without a key, and keys that were deleted, are not listed.");
}
