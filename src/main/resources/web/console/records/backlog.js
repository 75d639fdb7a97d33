// The records that were there before a live list started or jumped. The newest of them are read as pages.
/** @import { Offsets } from "../../millrace.js" */
/** @import { RawRecord } from "../app/types.js" */
import { readRecords } from "../app/api.js";
import { sum } from "../ui/format.js";
import { MOST_LINES } from "./recent.js";

/** The offsets of more would make an address longer than proxies take. */
const MOST_NAMED_PARTITIONS = 150;

export class Backlog {
  /** Whether another page could add to the list. */
  isOpen = true;
  isBegun = false;
  /** The last that it has read. @type {RawRecord | undefined} */
  oldest;
  #room = MOST_LINES;
  /** The unread range of each partition that has one. @type {{ partition: number, from: number, to: number }[]} */
  #ranges;
  #search;

  /**
   * @param {{ topic: string, filter: string, partition?: number }} search
   * @param {Offsets | undefined} since Where the list had come to, unless it is only starting.
   * @param {Offsets} ends
   */
  constructor(search, since, ends) {
    this.#search = search;
    this.since = since;
    this.#ranges = Object.entries(ends)
      .map(([partition, to]) => ({ partition: Number(partition), from: since?.[partition] ?? 0, to }))
      .filter(({ partition, from, to }) => from < to && (search.partition ?? partition) === partition);
  }

  /** How many offsets it has not come to. */
  get unread() {
    return sum(this.#ranges, ({ from, to }) => to - from);
  }

  /**
   * The next older records. Large ones, or a long search, cut a page short.
   * @param {AbortSignal} signal
   */
  async read(signal) {
    const { topic, filter, partition } = this.#search;
    if (this.unread === 0) {
      this.isOpen = false;
      return { records: [], gaps: [] };
    }
    /** @param {"from" | "to"} side */
    const offsetsAt = (side) => Object.fromEntries(this.#ranges.map((range) => [range.partition, range[side]]));
    const isNamed = this.#ranges.length <= MOST_NAMED_PARTITIONS;
    const place = isNamed && { offsets: offsetsAt("to"), until: this.since && offsetsAt("from") };
    const page = await readRecords(topic, { order: "newest", limit: this.#room, filter, partition, ...place }, signal);
    this.#ranges = this.#ranges
      .map(({ partition: at, from, to }) => ({
        partition: at,
        from: Math.max(from, page.ends[at]),
        to: Math.min(to, page.offsets[at]),
      }))
      .filter(({ from, to }) => from < to);
    const records = page.records.filter((record) => record.offset >= (this.since?.[record.partition] ?? 0));
    this.isBegun = true;
    this.oldest = records.at(-1) ?? this.oldest;
    this.#room -= records.length;
    this.isOpen = isNamed && this.#room > 0 && records.length > 0 && this.unread > 0;
    return { records, gaps: page.gaps };
  }
}
