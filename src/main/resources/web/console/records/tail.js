// Follows a topic's end at a rate that a page can render. Where the topic is faster, it jumps ahead and says how far.
/** @import { Client, Gap, Offsets, Subscription } from "../../millrace.js" */
/** @import { RawRecord } from "../app/types.js" */
import { passes, readRecords } from "../app/api.js";
import { sleep } from "../app/poll.js";
import { sum } from "../ui/format.js";
import { Backlog } from "./backlog.js";

const ROUND_MS = 1000;
const RECORDS_A_ROUND = 1000;
const CHARACTERS_A_ROUND = 4_000_000;
const BUFFER_RECORDS = 64;
/** How many offsets it may be behind before it jumps. The broker passes over most of them if there is a filter. */
const MOST_BEHIND = { plain: 200, filtered: 1000 };

/**
 * @typedef {object} TailListener
 * @property {(record: RawRecord) => void} record
 * @property {(ends: Offsets) => void} round
 * @property {(backlog: Backlog) => void} left No more of this backlog will be read.
 * @property {(gap: Gap, position: Offsets) => void} gap
 * @property {(cause: unknown) => void} held Why the topic cannot be read just now, or null if it can.
 */

export class Tail {
  /** @type {Offsets | undefined} Where reading goes on. Unknown until the topic is first described. */
  #offsets;
  /** @type {string | undefined} */
  #topicId;
  /** @type {Subscription | undefined} */
  #subscription;
  /** @type {Backlog | undefined} */
  #backlog;
  #spent = { records: 0, characters: 0 };
  #wakeReader = () => {};
  #client;
  #search;
  #listener;

  /**
   * @param {Client} client
   * @param {{ topic: string, filter: string, partition?: number }} search
   * @param {TailListener} listener
   */
  constructor(client, search, listener) {
    this.#client = client;
    this.#search = search;
    this.#listener = listener;
  }

  get #isSpent() {
    return this.#spent.records >= RECORDS_A_ROUND || this.#spent.characters >= CHARACTERS_A_ROUND;
  }

  /**
   * Follows until the signal aborts, and can then be run again. Rejects on an error that is not retryable.
   * @param {AbortSignal} until
   */
  async run(until) {
    const failed = new AbortController();
    const signal = AbortSignal.any([until, failed.signal]);
    until.addEventListener("abort", () => this.#leave());
    const follow = () => {
      if (!this.#subscription && !signal.aborted) this.#read().catch((error) => failed.abort(error));
    };
    /** @type {Offsets} */
    let endsBefore = {};
    while (!signal.aborted) {
      try {
        const { topic, filter } = this.#search;
        const { ends, topicId } = await readRecords(topic, { from: "latest", filter }, signal);
        signal.throwIfAborted();
        this.#topicId ??= topicId;
        this.#listener.round(ends);
        // The end always runs a little ahead of a reader, so one that is not held back is judged by the last round's.
        if (!this.#subscription || this.#isBehind(this.#isSpent ? ends : endsBefore)) this.#jump(ends);
        endsBefore = ends;
        // At the start, new records must not wait for a long search among the old.
        if (!this.#backlog?.since) follow();
        await this.#readBacklog(signal);
        // Of a faster topic the socket would bring only some partitions in a round, where a page has all.
        if ((this.#backlog?.unread ?? 0) <= RECORDS_A_ROUND) follow();
        this.#listener.held(null);
      } catch (error) {
        if (passes(error)) this.#listener.held(error);
        else failed.abort(error);
      }
      this.#spent = { records: 0, characters: 0 };
      this.#wakeReader();
      await sleep(ROUND_MS, signal);
    }
    if (until.aborted) return;
    this.#leave();
    throw failed.signal.reason;
  }

  #position() {
    return { ...this.#offsets, ...this.#subscription?.cursor?.offsets };
  }

  /** @param {Offsets} ends */
  #isBehind(ends) {
    const position = this.#position();
    const { filter, partition } = this.#search;
    const wanted = Object.entries(ends).filter(([at]) => (partition ?? Number(at)) === Number(at));
    const behind = sum(wanted, ([at, end]) => Math.max(0, end - (position[at] ?? 0)));
    return behind > MOST_BEHIND[filter ? "filtered" : "plain"];
  }

  /** @param {Offsets} ends */
  #jump(ends) {
    this.#leave();
    const last = this.#backlog;
    if (last?.isOpen && last.isBegun) this.#listener.left(last);
    // A backlog that a pause or a fault has kept from being read becomes part of this one.
    const since = last?.isOpen && !last.isBegun ? last.since : this.#offsets;
    this.#backlog = new Backlog(this.#search, since, ends);
    const furthest = Object.entries(ends).map(([at, end]) => [at, Math.max(end, this.#offsets?.[at] ?? 0)]);
    this.#offsets = Object.fromEntries(furthest);
  }

  /** @param {AbortSignal} signal */
  async #readBacklog(signal) {
    const backlog = this.#backlog;
    if (!backlog?.isOpen) return;
    const { records, gaps } = await backlog.read(signal);
    records.forEach(this.#listener.record);
    for (const gap of gaps) this.#listener.gap(gap, backlog.since ?? {});
    if (!backlog.isOpen) this.#listener.left(backlog);
  }

  #leave() {
    if (!this.#subscription) return;
    this.#offsets = this.#position();
    void this.#subscription.close();
    this.#subscription = undefined;
    this.#wakeReader();
  }

  async #read() {
    const { topic, filter, partition } = this.#search;
    // A socket reads whole topics, so the others' records are filtered out.
    const terms = [partition !== undefined && `partition == ${partition}`, filter && `(${filter}\n)`];
    const subscription = (this.#subscription = this.#client.subscribe(topic, {
      from: { offsets: this.#offsets ?? {}, topicId: this.#topicId },
      filter: terms.filter(Boolean).join(" && ") || undefined,
      buffer: BUFFER_RECORDS,
      onGap: (gap) => this.#listener.gap(gap, this.#position()),
    }));
    for await (const record of subscription) {
      while (this.#isSpent && subscription === this.#subscription) {
        await new Promise((resolve) => (this.#wakeReader = () => resolve(null)));
      }
      if (subscription !== this.#subscription) return;
      this.#spent.records++;
      this.#spent.characters += (record.text ?? record.base64 ?? "").length;
      this.#listener.record(record);
    }
  }
}
