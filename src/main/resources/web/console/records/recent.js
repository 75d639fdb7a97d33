// The newest records that a live list holds. Each partition comes at its own pace, so they are ordered anew each time.
/** @import { Offsets } from "../../millrace.js" */
/** @import { Row } from "./rows.js" */
import { noteLine, recordLine } from "./rows.js";

export const MOST_LINES = 100;
const MOST_ROUNDS = 60;
/** Producers' clocks and batching put timestamps out of order by about this much. */
const CLOCK_SLACK_MS = 1000;

/**
 * `round` counts the looks at the topic's ends that came before the record was written.
 * @typedef {Row & { round: number }} Held
 */

export class Recent {
  /** @type {Map<string, Held>} */
  #rows = new Map();
  /** Notes, and the lines below them, among which nothing can come any more. @type {HTMLElement[]} */
  #settled = [];
  /** @type {{ round: number, ends: Offsets }[]} */
  #rounds = [];

  /** @param {Offsets} ends */
  beginRound(ends) {
    const round = (this.#rounds.at(-1)?.round ?? 0) + 1;
    this.#rounds = [...this.#rounds.slice(1 - MOST_ROUNDS), { round, ends }];
  }

  /** @param {Row} row */
  add(row) {
    const round = this.#rounds.filter(({ ends }) => row.offset >= (ends[row.partition] ?? 0)).at(-1)?.round ?? -1;
    this.#rows.set(idOf(row), { ...row, round });
  }

  /**
   * Puts a note above the records that come before these offsets, and are no newer than the time. One partition may
   * have been far ahead of another, so the offsets alone are no place in the list.
   * @param {string} text
   * @param {Offsets} offsets
   */
  addNote(text, offsets, ms = Infinity) {
    const below = [...this.#rows.values()].filter(
      ({ partition, offset, timestamp }) => offset < (offsets[partition] ?? 0) && timestamp <= ms,
    );
    for (const row of below) this.#rows.delete(idOf(row));
    this.#settled = [noteLine(text), ...newestOf(below).map(recordLine), ...this.#settled].slice(0, MOST_LINES);
  }

  /** Newest first. What does not fit is forgotten. */
  lines() {
    const rows = newestOf([...this.#rows.values()]);
    this.#rows = new Map(rows.map((row) => [idOf(row), row]));
    this.#settled = this.#settled.slice(0, MOST_LINES - rows.length);
    return [...rows.map(recordLine), ...this.#settled];
  }
}

/** @param {Row} row */
const idOf = ({ partition, offset }) => `${partition}-${offset}`;

/**
 * Never against the order within a partition, whatever the timestamps say.
 * @param {Held[]} rows
 */
function newestOf(rows) {
  /** @type {Record<number, Held[]>} */
  const byPartition = {};
  for (const row of rows.sort((a, b) => b.offset - a.offset)) (byPartition[row.partition] ??= []).push(row);
  const queues = Object.values(byPartition);
  return rows.slice(0, MOST_LINES).flatMap(() => {
    const left = queues.filter((queue) => queue.length > 0);
    return left.reduce((newest, queue) => (compare(queue[0], newest[0]) > 0 ? queue : newest)).splice(0, 1);
  });
}

/**
 * As the broker orders pages. But a record that was plainly written later is newer, however it is dated, or else one
 * with an old timestamp would never be seen.
 * @type {(a: Held, b: Held) => number}
 */
function compare(a, b) {
  const [ms, rounds] = [a.timestamp - b.timestamp, a.round - b.round];
  // A round can begin in the middle of one write.
  if (Math.abs(rounds) > 1 && Math.abs(ms) > CLOCK_SLACK_MS) return rounds;
  return ms || a.offset - b.offset || a.partition - b.partition;
}
