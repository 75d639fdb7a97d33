/** @import { Key, StoredRecord } from "./types.js" */
import { nameOfGiven } from "./keys.js";

/** A change copies one chunk and the list of chunks, so both are short at any size that a page can hold. */
const MAX_CHUNK_ROWS = 512;

/** It is never empty. @typedef {{ keys: string[], records: StoredRecord[] }} Chunk */

/** A map that never changes, in the order of its keys. */
export class Rows {
  #chunks;

  /**
   * @param {readonly Chunk[]} chunks
   * @param {number} size
   */
  constructor(chunks, size) {
    this.#chunks = chunks;
    this.size = size;
  }

  /** Another object with the same rows. */
  copy() {
    return new Rows(this.#chunks, this.size);
  }

  /** @param {Key} key */
  get(key) {
    const name = nameOfGiven(key);
    return name === undefined ? undefined : findRow(this.#chunks, name);
  }

  /** @param {Key} key */
  has(key) {
    return this.get(key) !== undefined;
  }

  *keys() {
    for (const chunk of this.#chunks) yield* chunk.keys;
    return undefined;
  }

  *values() {
    for (const chunk of this.#chunks) yield* chunk.records;
    return undefined;
  }

  /** @returns {Generator<[string, StoredRecord], undefined>} */
  *entries() {
    for (const { keys, records } of this.#chunks) {
      for (let row = 0; row < keys.length; row++) yield [keys[row], records[row]];
    }
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  /**
   * @param {(record: StoredRecord, key: string, rows: any) => void} action
   * @param {unknown} [thisArg]
   */
  forEach(action, thisArg) {
    for (const [key, record] of this) action.call(thisArg, record, key, this);
  }
}

/** Takes changes, and gives `Rows` that share every chunk which has not changed between them. */
export class RowsBuilder {
  size = 0;
  /** @type {Chunk[]} */
  #chunks = [];
  /** The chunks made since the last `build`, which can be changed in place. @type {Set<Chunk>} */
  #unshared = new Set();

  /** @param {string} key */
  get(key) {
    return findRow(this.#chunks, key);
  }

  /**
   * @param {string} key
   * @param {StoredRecord} record
   */
  set(key, record) {
    if (this.size === 0) this.#chunks = [{ keys: [], records: [] }];
    const index = chunkIndex(this.#chunks, key);
    const chunk = this.#writable(index);
    const row = rowIndex(chunk, key);
    if (chunk.keys[row] === key) {
      chunk.records[row] = record;
      return;
    }
    chunk.keys.splice(row, 0, key);
    chunk.records.splice(row, 0, record);
    this.size++;
    if (chunk.keys.length <= MAX_CHUNK_ROWS) return;
    const half = MAX_CHUNK_ROWS / 2;
    this.#chunks.splice(index + 1, 0, { keys: chunk.keys.splice(half), records: chunk.records.splice(half) });
  }

  /** @param {string} key */
  delete(key) {
    if (this.size === 0) return;
    const index = chunkIndex(this.#chunks, key);
    const row = rowIndex(this.#chunks[index], key);
    if (this.#chunks[index].keys[row] !== key) return;
    const chunk = this.#writable(index);
    chunk.keys.splice(row, 1);
    chunk.records.splice(row, 1);
    this.size--;
    if (chunk.keys.length > 0) return;
    this.#chunks.splice(index, 1);
    this.#unshared.delete(chunk);
  }

  build() {
    this.#unshared.clear();
    return new Rows([...this.#chunks], this.size);
  }

  /** @param {number} index */
  #writable(index) {
    const chunk = this.#chunks[index];
    if (this.#unshared.has(chunk)) return chunk;
    const copy = { keys: [...chunk.keys], records: [...chunk.records] };
    this.#unshared.add(copy);
    return (this.#chunks[index] = copy);
  }
}

/**
 * @param {readonly Chunk[]} chunks
 * @param {string} key
 */
function findRow(chunks, key) {
  const chunk = chunks[chunkIndex(chunks, key)];
  const row = chunk ? rowIndex(chunk, key) : 0;
  return chunk?.keys[row] === key ? chunk?.records[row] : undefined;
}

/**
 * The chunk where a key belongs: the first that does not end before it, or else the last.
 * @param {readonly Chunk[]} chunks
 * @param {string} key
 */
function chunkIndex(chunks, key) {
  return partitionPoint(chunks.length - 1, (index) => chunks[index].keys[chunks[index].keys.length - 1] < key);
}

/**
 * @param {Chunk} chunk
 * @param {string} key
 */
function rowIndex({ keys }, key) {
  return partitionPoint(keys.length, (index) => keys[index] < key);
}

/**
 * A binary search for the first index that is not before the wanted place, or `length`.
 * @param {number} length
 * @param {(index: number) => boolean} isBefore
 */
function partitionPoint(length, isBefore) {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
