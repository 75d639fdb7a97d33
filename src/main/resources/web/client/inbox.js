/** @import { Frame } from "./frames.js" */
/** @import { StoredRecord, SubscribeOptions } from "./types.js" */
import { wholeNumber } from "./options.js";

const DEFAULT_BUFFER_RECORDS = 500;

/** How far one partition has got. Each figure is the offset that comes next. */
class Progress {
  /** The newest record that the loop has not finished with. @type {Delivery | null} */
  unfinished = null;

  /** @param {number} offset */
  constructor(offset) {
    this.received = offset;
    this.handedOut = offset;
    this.processed = offset;
    this.committed = offset;
  }
}

/** A record on its way through the loop. */
class Delivery {
  /**
   * @param {StoredRecord} record
   * @param {Progress} progress
   */
  constructor(record, progress) {
    this.record = record;
    this.progress = progress;
    this.partition = record.partition;
    this.offset = record.offset;
    /** Where the partition stands after this record. It grows past filtered-out records, which so take no room. */
    this.next = record.offset + 1;
  }
}

/** Holds records between the socket and the loop. Credit keeps it within its capacity. */
export class Inbox {
  /** @type {Map<number, Progress>} */
  partitions = new Map();
  /** The record that the loop's body is working on. @type {Delivery | null} */
  inHand = null;
  /** @type {Delivery[]} */
  #queue = [];
  #creditOwed = 0;
  #capacity;
  #isManual;

  /** @param {SubscribeOptions} options */
  constructor({ buffer = DEFAULT_BUFFER_RECORDS, commit = "auto" }) {
    if (commit !== "auto" && commit !== "manual") throw new TypeError('commit must be "auto" or "manual"');
    this.#capacity = wholeNumber("buffer", buffer);
    this.#isManual = commit === "manual";
  }

  /**
   * @param {number} partition
   * @param {number} [start] Where a partition that is new to this inbox stands.
   */
  progress(partition, start = 0) {
    const progress = this.partitions.get(partition) ?? new Progress(start);
    this.partitions.set(partition, progress);
    return progress;
  }

  /** The credit for a new subscription on the wire, which replaces any that was owed. */
  openingCredit() {
    this.#creditOwed = 0;
    return this.#capacity - this.#queue.length;
  }

  /** Credit to grant now. It comes in halves of the capacity, to keep frames few. */
  dueCredit() {
    const due = this.#creditOwed * 2 >= this.#capacity ? this.#creditOwed : 0;
    this.#creditOwed -= due;
    return due;
  }

  /**
   * Takes a frame's records, leaving out any that came before and any from `limit` on.
   * @param {Frame} frame
   * @param {number} [limit]
   */
  add({ partition, records, next }, limit = Infinity) {
    const progress = this.progress(partition);
    for (const record of records) {
      if (record.offset < progress.received || record.offset >= limit) {
        this.#creditOwed++;
        continue;
      }
      progress.unfinished = new Delivery(record, progress);
      progress.received = record.offset + 1;
      this.#queue.push(progress.unfinished);
    }
    this.skipTo(partition, Math.min(next, limit));
  }

  /**
   * Notes that no record will come before `next`.
   * @param {number} partition
   * @param {number} next
   */
  skipTo(partition, next) {
    const progress = this.progress(partition);
    if (next <= progress.received) return;
    progress.received = next;
    if (progress.unfinished) progress.unfinished.next = next;
    else this.#pass(progress, next);
  }

  /** The next record for the loop, if there is one. A group may send again what was handed out before. */
  take() {
    for (let delivery; (delivery = this.#queue.shift()); ) {
      this.#creditOwed++;
      if (delivery.offset >= delivery.progress.handedOut) {
        delivery.progress.handedOut = delivery.offset + 1;
        this.inHand = delivery;
        return delivery.record;
      }
      this.#finish(delivery);
    }
    return null;
  }

  finishInHand() {
    if (this.inHand) this.#finish(this.inHand);
    this.inHand = null;
  }

  /**
   * Drops the records that wait. Nothing more may be added for these partitions until `restart`.
   * @param {Set<number>} partitions
   */
  discard(partitions) {
    const kept = this.#queue.filter((delivery) => !partitions.has(delivery.partition));
    this.#creditOwed += this.#queue.length - kept.length;
    this.#queue = kept;
    for (const partition of partitions) this.progress(partition).unfinished = null;
  }

  /**
   * Lets go of a partition. Should it return, records that were never marked as processed come again.
   * @param {number} partition
   */
  giveUp(partition) {
    if (!this.#isManual) return;
    const { processed, committed } = this.progress(partition);
    this.partitions.set(partition, Object.assign(new Progress(processed), { committed }));
  }

  /**
   * Follows the group's offset, while remembering what was processed here but never committed.
   * @param {number} partition
   * @param {number} offset
   */
  restart(partition, offset) {
    // The offset is behind a commit that was confirmed, so somebody wants the group to read again.
    if (offset < this.progress(partition).committed) this.partitions.delete(partition);
    const progress = this.progress(partition);
    progress.received = progress.committed = offset;
    this.markProcessed(partition, offset);
  }

  /**
   * @param {number} partition
   * @param {number} next
   */
  markProcessed(partition, next) {
    const progress = this.progress(partition);
    progress.handedOut = Math.max(progress.handedOut, next);
    progress.processed = Math.max(progress.processed, next);
  }

  /** @param {Delivery} delivery */
  #finish(delivery) {
    if (delivery.progress.unfinished === delivery) delivery.progress.unfinished = null;
    this.#pass(delivery.progress, delivery.next);
  }

  /**
   * @param {Progress} progress
   * @param {number} next
   */
  #pass(progress, next) {
    progress.handedOut = Math.max(progress.handedOut, next);
    if (!this.#isManual) progress.processed = Math.max(progress.processed, next);
  }
}
