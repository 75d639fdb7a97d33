/** @import { Frame } from "./frames.js" */
/** @import { StoredRecord, SubscribeOptions } from "./types.js" */
import { wholeNumber } from "./options.js";

const DEFAULT_BUFFER_RECORDS = 500;

/** One partition's positions. Each is the next offset. */
class Progress {
  /** The newest record that the loop has not finished with. @type {BufferedRecord | null} */
  unfinished = null;

  /** @param {number} offset */
  constructor(offset) {
    this.received = offset;
    this.delivered = offset;
    this.processed = offset;
    this.committed = offset;
  }
}

/** A buffered record, until the page's loop has processed it. */
class BufferedRecord {
  /**
   * @param {StoredRecord} record
   * @param {{ partition: number, next: number }} frame
   * @param {Progress} progress
   */
  constructor(record, { partition, next }, progress) {
    this.record = record;
    this.progress = progress;
    this.partition = partition;
    /** A view can also be sent a record from outside the frame's range or partition, which moves no position. */
    this.isInOrder = record.partition === partition && record.offset >= progress.received && record.offset < next;
    /** The position after this record. */
    this.after = this.isInOrder ? record.offset + 1 : progress.received;
    /** The same, but moved past filtered-out records, so that they need no entry. */
    this.next = this.after;
  }
}

/** Holds records between the socket and the loop. Credit keeps it within its capacity. */
export class RecordBuffer {
  /** @type {Map<number, Progress>} */
  partitions = new Map();
  /** The record that the loop's body is working on. @type {BufferedRecord | null} */
  current = null;
  /** @type {BufferedRecord[]} */
  #queue = [];
  #pendingCredit = 0;
  #capacity;
  #isManual;

  /** @param {SubscribeOptions} options */
  constructor({ buffer = DEFAULT_BUFFER_RECORDS, commit = "auto" }) {
    if (commit !== "auto" && commit !== "manual") throw new TypeError('commit must be "auto" or "manual"');
    this.#capacity = wholeNumber("buffer", buffer);
    this.#isManual = commit === "manual";
  }

  /** Whether no record waits. One may still be in the loop's body. */
  get isEmpty() {
    return this.#queue.length === 0;
  }

  /**
   * @param {number} partition
   * @param {number} [start] The position of a partition that is new to this buffer.
   */
  progress(partition, start = 0) {
    const progress = this.partitions.get(partition) ?? new Progress(start);
    this.partitions.set(partition, progress);
    return progress;
  }

  /** The credit for a new subscription on the wire, which replaces any that was not yet granted. */
  initialCredit() {
    this.#pendingCredit = 0;
    return this.#capacity - this.#queue.length;
  }

  /** Credit to grant now. It comes in halves of the capacity, to keep frames few. */
  dueCredit() {
    const due = this.#pendingCredit * 2 >= this.#capacity ? this.#pendingCredit : 0;
    this.#pendingCredit -= due;
    return due;
  }

  /**
   * Takes a frame's records. Outside a view, it leaves out any that came before.
   * @param {Frame} frame
   * @param {boolean} isView
   */
  add(frame, isView) {
    const { partition, records, next } = frame;
    const progress = this.progress(partition);
    for (const record of records) {
      const entry = new BufferedRecord(record, frame, progress);
      if (!entry.isInOrder && !isView) {
        this.#pendingCredit++;
        continue;
      }
      progress.unfinished = entry;
      progress.received = entry.after;
      this.#queue.push(entry);
    }
    this.skipTo(partition, next);
  }

  /** @param {Frame} frame One whose records are not wanted. Their credit is given back. */
  ignore({ records }) {
    this.#pendingCredit += records.length;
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
    else this.#advance(progress, next);
  }

  /** The next record for the loop, if there is one. A group may send again what was handed out before. */
  take() {
    for (let entry; (entry = this.#queue.shift()); ) {
      this.#pendingCredit++;
      if (entry.after > entry.progress.delivered || !entry.isInOrder) {
        entry.progress.delivered = Math.max(entry.progress.delivered, entry.after);
        this.current = entry;
        return entry.record;
      }
      this.#finish(entry);
    }
    return null;
  }

  finishCurrent() {
    if (this.current) this.#finish(this.current);
    this.current = null;
  }

  /**
   * Drops the records that wait. Nothing more may be added for these partitions until `restart`.
   * @param {Set<number>} partitions
   */
  discard(partitions) {
    const kept = this.#queue.filter((entry) => !partitions.has(entry.partition));
    this.#pendingCredit += this.#queue.length - kept.length;
    this.#queue = kept;
    for (const partition of partitions) this.progress(partition).unfinished = null;
  }

  /**
   * Forgets all about these partitions, and starts them afresh.
   * @param {Map<number, number>} starts
   */
  reset(starts) {
    this.discard(new Set(starts.keys()));
    for (const [partition, offset] of starts) this.partitions.set(partition, new Progress(offset));
  }

  /**
   * Releases a partition. If it is assigned again, records that were never marked as processed come again.
   * @param {number} partition
   */
  release(partition) {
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
    progress.delivered = Math.max(progress.delivered, next);
    progress.processed = Math.max(progress.processed, next);
  }

  /** @param {BufferedRecord} entry */
  #finish(entry) {
    if (entry.progress.unfinished === entry) entry.progress.unfinished = null;
    this.#advance(entry.progress, entry.next);
  }

  /**
   * @param {Progress} progress
   * @param {number} next
   */
  #advance(progress, next) {
    progress.delivered = Math.max(progress.delivered, next);
    if (!this.#isManual) progress.processed = Math.max(progress.processed, next);
  }
}
