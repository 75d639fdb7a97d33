// The broker keeps no history, so the console remembers the last minutes of what it has been shown.

export const HISTORY_MS = 5 * 60_000;
/** No line is drawn across a longer gap, as when the tab was hidden. */
const GAP_MS = 20_000;
const MOST_SERIES = 20_000;

/** @typedef {[atMs: number, value: number | null]} Point */

/** One metric over time. */
export class Series {
  /** @type {Point[]} */
  points = [];

  /**
   * @param {number | null} value Null when it is not known.
   * @param {number} [atMs]
   */
  add(value, atMs = Date.now()) {
    const lastMs = this.points.at(-1)?.[0] ?? -Infinity;
    if (atMs === lastMs) return this;
    if (atMs < lastMs) this.points = [];
    else if (atMs - lastMs > GAP_MS && this.points.length > 0) this.points.push([lastMs + 1, null]);
    this.points.push([atMs, value]);
    while (this.points[0][0] < atMs - HISTORY_MS) this.points.shift();
    return this;
  }

  /**
   * The change in a second, over about the last `windowMs`. Null until two values in a row are known.
   * @param {number} windowMs
   * @param {number} [end] The index of the point to look back from.
   */
  slope(windowMs, end = this.points.length - 1) {
    const [endMs, last] = this.points[end] ?? [0, null];
    let start = end;
    while (this.points[start - 1]?.[1] != null && endMs - this.points[start][0] < windowMs) start--;
    if (last === null || start === end) return null;
    const [startMs, first] = this.points[start];
    return ((last - Number(first)) * 1000) / (endMs - startMs);
  }

  /**
   * The rate of a counter, which only grows unless it is reset.
   * @param {number} [windowMs]
   * @param {number} [end]
   */
  rate(windowMs = 3000, end = undefined) {
    const slope = this.slope(windowMs, end);
    return slope === null || slope < 0 ? null : slope;
  }

  /** How long it has been known without a break. */
  knownForMs() {
    let start = this.points.length - 1;
    while (this.points[start]?.[1] != null && this.points[start - 1]?.[1] != null) start--;
    return (this.points.at(-1)?.[0] ?? 0) - (this.points[start]?.[0] ?? 0);
  }

  /**
   * @param {number} [windowMs]
   * @returns {Point[]}
   */
  rates(windowMs) {
    return this.points.map(([atMs], index) => [atMs, this.rate(windowMs, index)]);
  }
}

/** @type {Map<string, Series>} The least recently used comes first. */
const all = new Map();

/** @param {string[]} name */
export function series(...name) {
  const key = name.join("/");
  const found = all.get(key) ?? new Series();
  all.delete(key);
  all.set(key, found);
  if (all.size > MOST_SERIES) all.delete(all.keys().next().value ?? "");
  return found;
}
