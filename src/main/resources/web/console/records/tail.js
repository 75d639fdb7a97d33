// Follows a topic's end at a rate that a page can render. Where the topic is faster, it jumps ahead and says how far.
/** @import { Client, Gap, Offsets, Subscription } from "../../millrace.js" */
/** @import { RawRecord } from "../app/types.js" */
import { passes, readRecords } from "../app/api.js";
import { sleep } from "../app/poll.js";

const ROUND_MS = 1000;
const RECORDS_A_ROUND = 1000;
const CHARACTERS_A_ROUND = 4_000_000;
const BUFFER_RECORDS = 64;
/** How far before the end it starts and lands, shared among the partitions. A filter needs more to find some. */
const LOOK_BACK = { plain: 200, filtered: 1000 };

/**
 * @typedef {object} TailListener
 * @property {(record: RawRecord) => void} record
 * @property {(offsets: number) => void} skipped
 * @property {(gap: Gap) => void} gap
 * @property {() => void} caughtUp
 * @property {(cause: unknown) => void} held Why the topic cannot be read just now, or null if it can.
 */

export class Tail {
  /** @type {Offsets | undefined} Where reading goes on. Unknown until the topic is first described. */
  #offsets;
  /** @type {string | undefined} */
  #topicId;
  /** @type {Subscription | undefined} */
  #subscription;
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
    /** @type {Offsets | undefined} */
    let endsBefore;
    while (!signal.aborted) {
      try {
        const { topic, filter } = this.#search;
        const { ends, topicId } = await readRecords(topic, { from: "latest", filter }, signal);
        signal.throwIfAborted();
        this.#topicId ??= topicId;
        // The end always runs a little ahead of a reader, so one that is not held back is judged by the last round's.
        if (!endsBefore || this.#isBehind(this.#isSpent ? ends : endsBefore)) this.#jump(ends);
        if (!this.#subscription) this.#read().catch((error) => failed.abort(error));
        endsBefore = ends;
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
    const share = this.#share(ends);
    return Object.entries(ends).some(([at, end]) => this.#isWanted(at) && (position[at] ?? 0) < end - share);
  }

  /** @param {string} partition */
  #isWanted(partition) {
    return (this.#search.partition ?? Number(partition)) === Number(partition);
  }

  /** @param {Offsets} ends */
  #share(ends) {
    const { filter, partition } = this.#search;
    const among = partition === undefined ? Object.keys(ends).length : 1;
    return Math.ceil(LOOK_BACK[filter ? "filtered" : "plain"] / among);
  }

  /** @param {Offsets} ends */
  #jump(ends) {
    this.#leave();
    const [was, share] = [this.#offsets, this.#share(ends)];
    let skipped = 0;
    this.#offsets = {};
    for (const [partition, end] of Object.entries(ends)) {
      const next = was?.[partition] ?? 0;
      const isWanted = this.#isWanted(partition);
      this.#offsets[partition] = Math.max(next, isWanted ? end - share : end);
      if (isWanted) skipped += this.#offsets[partition] - next;
    }
    if (was && skipped > 0) this.#listener.skipped(skipped);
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
      raw: true,
      buffer: BUFFER_RECORDS,
      onGap: this.#listener.gap,
      onCaughtUp: this.#listener.caughtUp,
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
