/** @import { RecordBuffer } from "./record-buffer.js" */
/** @import { Offsets, Placement, StoredRecord, SubscribeOptions } from "./types.js" */
import { HeldKeys } from "./held-keys.js";
import { ascending, entries, isCursor, startsView } from "./offsets.js";

/** Carries a view's resets from the socket to the loop, in order with its records. */
export class ResetTracker {
  /** The partitions whose reset the loop has yet to be told of, and where they start. @type {Map<number, number>} */
  #pending = new Map();
  /** Those that it is being told of. @type {Map<number, number>} */
  #retracting = new Map();
  /** How often each partition was started afresh. @type {Map<number, number>} */
  #generations = new Map();
  /** @type {WeakMap<Placement, { partition: number, after: number, generation?: number } | null>} */
  #positions = new WeakMap();
  #buffer;
  #onReset;

  /**
   * @param {RecordBuffer} buffer
   * @param {SubscribeOptions} options
   */
  constructor(buffer, { from, group, onReset }) {
    this.#buffer = buffer;
    this.#onReset = onReset;
    const keys = isCursor(from) && group == null ? from.keys : [];
    /** Null if the keys are not needed, or not known. */
    this.heldKeys = startsView(from) && keys && !onReset ? new HeldKeys(keys) : null;
  }

  get isResetting() {
    return this.#pending.size > 0 || this.#retracting.size > 0;
  }

  /**
   * Whether the loop has yet to forget this partition's keys.
   * @param {number} partition
   */
  covers(partition) {
    return this.#pending.has(partition) || this.#retracting.has(partition);
  }

  /**
   * Drops what is known of these partitions' positions.
   * @param {Offsets} offsets
   */
  restart(offsets) {
    this.#buffer.reset(new Map(entries(offsets)));
    for (const [partition] of entries(offsets)) {
      this.#generations.set(partition, (this.#generations.get(partition) ?? 0) + 1);
    }
  }

  /**
   * Restarts these partitions, and has the loop told before its next record.
   * @param {Offsets} offsets
   */
  begin(offsets) {
    this.restart(offsets);
    this.#pending = new Map([...this.#pending, ...entries(offsets)]);
  }

  /**
   * Calls `onReset`, or else gives a retraction for each key that the loop holds.
   * @param {string | undefined} topicId
   */
  *finish(topicId) {
    const starts = this.#pending;
    this.#pending = new Map();
    // It stays set if the loop ends halfway, so that the cursor tells of the rest.
    this.#retracting = starts;
    this.#onReset?.(ascending(starts.keys()));
    for (const retraction of this.heldKeys?.retractions(starts, topicId) ?? []) {
      this.#positions.set(retraction, null);
      yield retraction;
    }
    this.#retracting = new Map();
  }

  /** @param {{ record: StoredRecord, partition: number, after: number }} entry One that the loop is about to get. */
  onDelivered({ record, partition, after }) {
    this.heldKeys?.onDelivered(record, partition);
    this.#positions.set(record, { partition, after, generation: this.#generations.get(partition) });
  }

  /**
   * What committing a record covers. A view's record need not be at its own offset, and one from before a reset
   * stands for no position at all.
   * @param {Placement} record
   * @returns {Offsets}
   */
  offsetsAfter(record) {
    const position = this.#positions.get(record);
    if (position === undefined) return { [record.partition]: record.offset + 1 };
    const isCurrent = position !== null && position.generation === this.#generations.get(position.partition);
    return isCurrent ? { [position.partition]: position.after } : {};
  }
}
