/** @import { StoredRecord } from "./types.js" */
import { keyFields, removesKey, rowKey } from "./keys.js";

/** A page may save its cursor after every record, so this must be quick to write, and fit `localStorage`. */
const MAX_CURSOR_CHARACTERS = 200_000;

/** The keys that a snapshot's loop was given and not told to remove, so that a reset can retract them. */
export class HeldKeys {
  /** Each with the partition that it last came from. @type {Map<string, number>} */
  #keys = new Map();
  #characters = 0;

  /** @param {string[]} keys Those of a cursor. Outside a group all partitions are reset together, so any will do. */
  constructor(keys) {
    for (const key of keys) this.#add(key, 0);
  }

  get size() {
    return this.#keys.size;
  }

  /**
   * Call it before the loop's body, so that a cursor taken there lacks no key.
   * @param {StoredRecord} record
   * @param {number} partition
   */
  onDelivered(record, partition) {
    const key = rowKey(record);
    if (key !== undefined && !removesKey(record)) this.#add(key, partition);
  }

  /** @param {StoredRecord} record */
  onProcessed(record) {
    const key = rowKey(record);
    if (key !== undefined && removesKey(record)) this.#remove(key);
  }

  /**
   * @param {Map<number, number>} starts Where each partition that was reset starts again.
   * @param {string | undefined} topicId
   * @returns {Generator<StoredRecord>}
   */
  *retractions(starts, topicId) {
    const timestamp = Date.now();
    for (const [key, partition] of this.#keys) {
      const offset = starts.get(partition);
      if (offset === undefined) continue;
      const id = `${topicId}:reset:${timestamp}:${key}`;
      yield { partition, offset, timestamp, ...keyFields(key), retracted: true, id };
      this.#remove(key);
    }
  }

  forCursor() {
    return this.#characters <= MAX_CURSOR_CHARACTERS ? { keys: [...this.#keys.keys()] } : {};
  }

  /**
   * @param {string} key
   * @param {number} partition
   */
  #add(key, partition) {
    if (!this.#keys.has(key)) this.#characters += key.length;
    this.#keys.set(key, partition);
  }

  /** @param {string} key */
  #remove(key) {
    if (this.#keys.delete(key)) this.#characters -= key.length;
  }
}
