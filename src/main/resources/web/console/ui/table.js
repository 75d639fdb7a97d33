// A table that sorts, searches and shows one page at a time, with all three kept in the address.
/** @import { Content } from "./dom.js" */
import { here, remember } from "../app/links.js";
import { h, patch } from "./dom.js";
import { count, wholeNumber } from "./format.js";
import { button, empty } from "./parts.js";

const PAGE_ROWS = 50;
export const NAMES = new Intl.Collator("en", { numeric: true });

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Content} cell
 * @property {(row: Row) => string | number | null | undefined} [order] What to sort by.
 * @property {string} [class] "number" aligns it right; "wide" leaves it off narrow screens.
 */

/** @template Row */
export class Table {
  element = h("div", { class: "table" });
  /** @type {Row[]} */
  #rows = [];
  #options;
  #state;

  /**
   * @param {object} options
   * @param {string} options.label
   * @param {Column<Row>[]} options.columns
   * @param {(row: Row) => string | number} options.key
   * @param {() => Content} options.empty
   * @param {string} [options.prefix] For its state's names, where a page has two tables.
   */
  constructor({ prefix = "", ...options }) {
    this.#options = { prefix, ...options };
    const { query } = here();
    const [q, sort, page] = ["q", "sort", "page"].map((name) => query.get(prefix + name) ?? "");
    this.#state = { q, sort, page };
  }

  /** A field that narrows the rows to those whose key has its text. */
  search() {
    const label = `Find ${this.#options.label.toLowerCase()}`;
    const input = h("input", { type: "search", placeholder: label, "aria-label": label, value: this.#state.q });
    input.oninput = () => this.#change({ q: input.value, page: "" });
    return input;
  }

  /** @param {Row[]} rows */
  show(rows) {
    this.#rows = rows;
    const { label, columns, key } = this.#options;
    const found = this.#arranged();
    if (found.length === 0) {
      const none = rows.length ? empty("Nothing matches", `No name has “${this.#state.q}”.`) : this.#options.empty();
      return patch(this.element, none);
    }
    const pages = Math.ceil(found.length / PAGE_ROWS);
    const page = Math.min(pages, Math.max(1, wholeNumber(this.#state.page) ?? 1));
    const shown = found.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS);
    /** @param {Row} row */
    const line = (row) =>
      h("tr", { "data-key": key(row) }, columns.map((column) => h("td", { class: column.class }, column.cell(row))));
    const head = h("thead", {}, h("tr", {}, columns.map((column) => this.#head(column))));
    patch(
      this.element,
      h("div", { class: "scroll" }, h("table", { "aria-label": label }, head, h("tbody", {}, shown.map(line)))),
      pages > 1 && this.#pager(page, pages, found.length),
    );
  }

  #arranged() {
    const { columns, key } = this.#options;
    const { q, sort } = this.#state;
    const wanted = q.trim().toLowerCase();
    const found = this.#rows.filter((row) => String(key(row)).toLowerCase().includes(wanted));
    const order = columns.find((column) => column.title === sort.replace(/^-/, ""))?.order;
    if (!order) return found;
    const sign = sort.startsWith("-") ? -1 : 1;
    return found.sort((one, other) => {
      const [a, b] = [order(one) ?? -1, order(other) ?? -1];
      return sign * (typeof a === "number" && typeof b === "number" ? a - b : NAMES.compare(String(a), String(b)));
    });
  }

  /** @param {Column<Row>} column */
  #head({ title, order, class: kind }) {
    const { sort } = this.#state;
    const [first, second] = kind?.includes("number") ? [`-${title}`, title] : [title, `-${title}`];
    const direction = sort === title ? "ascending" : sort === `-${title}` && "descending";
    const turn = () => this.#change({ sort: sort === first ? second : first, page: "" });
    return h("th", { scope: "col", class: kind, "aria-sort": direction }, order ? button(title, turn) : title);
  }

  /** @type {(page: number, pages: number, rows: number) => HTMLElement} */
  #pager(page, pages, rows) {
    /** @type {(label: string, to: number) => HTMLElement} */
    const step = (label, to) => {
      const exists = to >= 1 && to <= pages;
      // A disabled button would drop the keyboard's focus.
      return button(label, () => exists && this.#change({ page: String(to) }), { "aria-disabled": String(!exists) });
    };
    const range = `${count((page - 1) * PAGE_ROWS + 1)}–${count(Math.min(rows, page * PAGE_ROWS))} of ${count(rows)}`;
    return h("footer", {}, h("span", {}, range), step("Previous", page - 1), step("Next", page + 1));
  }

  /** @param {{ q?: string, sort?: string, page?: string }} changes */
  #change(changes) {
    Object.assign(this.#state, changes);
    remember(Object.fromEntries(Object.entries(changes).map(([name, value]) => [this.#options.prefix + name, value])));
    this.show(this.#rows);
  }
}
