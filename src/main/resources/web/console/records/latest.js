// Each key's newest record, a line of each. Where there are too many keys for a page, it follows a sample of them.
/** @import { Client, StoredRecord, Subscription } from "../../millrace.js" */
/** @import { Log } from "../app/types.js" */
/** @import { Row } from "./rows.js" */
import { NAMES } from "../ui/table.js";
import { decodeBase64, hex } from "./payload.js";
import { rowOf } from "./rows.js";

export const MOST_KEYS = 5000;
/** Keys are kept whole, so this bounds a topic of very long ones. */
const MOST_KEY_CHARACTERS = 20_000_000;
const SAMPLE_KEYS = 50;
const MOST_FILTER_CHARACTERS = 4096;
const BUFFER_RECORDS = 200;

/** `id` tells it from every other key. @typedef {Row & { id: string, literal: string }} KeyRow */

export class Latest {
  /** Set by every change, for whoever shows them to clear. */
  isChanged = true;
  isSample = false;
  isBehind = false;
  unevaluated = 0;
  /** @type {Map<string, KeyRow>} */
  #byKey = new Map();
  #keyCharacters = 0;
  /** The keys in order, until one comes or goes. @type {string[] | null} */
  #order = null;
  /** @type {KeyRow[] | null} */
  #rows = null;
  #recordsSinceCompared = 0;
  /** @type {Log[]} */
  #logs = [];
  /** @type {Subscription | undefined} */
  #subscription;
  #client;
  #topic;
  #filter;

  /**
   * @param {Client} client
   * @param {string} topic
   * @param {string} filter
   */
  constructor(client, topic, filter) {
    this.#client = client;
    this.#topic = topic;
    this.#filter = filter;
  }

  get isComplete() {
    return this.#subscription?.caughtUp ?? false;
  }

  /** The rows as they last were when they were complete, in order of key. Null until they first are. */
  get rows() {
    if (!this.isComplete) return this.#rows;
    this.#order ??= [...this.#byKey.keys()].sort(NAMES.compare);
    return (this.#rows = this.#order.flatMap((id) => this.#byKey.get(id) ?? []));
  }

  /** Follows the topic until the client closes. Rejects on an error that is not retryable. */
  async run() {
    await this.#followWhileFew(this.#filter);
    this.isSample = true;
    this.#rows = null;
    await this.#followWhileFew(this.#sampleFilter());
  }

  /**
   * A busy reader that has not reached the ends of the call before is behind. An idle one's position comes late.
   * @param {Log[]} logs
   */
  compareWith(logs) {
    const offsets = this.#subscription?.cursor?.offsets ?? {};
    const isShort = this.#logs.some(({ partition, end = 0 }) => offsets[partition] < end);
    const isBehind = isShort && this.#recordsSinceCompared > MOST_KEYS;
    this.isChanged ||= isBehind !== this.isBehind;
    [this.isBehind, this.#logs, this.#recordsSinceCompared] = [isBehind, logs, 0];
  }

  /** @param {string} filter */
  async #followWhileFew(filter) {
    this.#clear();
    this.unevaluated = 0;
    this.#subscription = this.#client.subscribe(this.#topic, {
      from: "snapshot",
      filter: filter || undefined,
      buffer: BUFFER_RECORDS,
      onReset: () => this.#clear(),
      onCaughtUp: () => (this.isChanged = true),
      onUnevaluated: (total) => ([this.unevaluated, this.isChanged] = [total, true]),
    });
    for await (const record of this.#subscription) {
      this.#apply(record);
      if (this.#byKey.size > MOST_KEYS || this.#keyCharacters > MOST_KEY_CHARACTERS) break;
    }
    this.#subscription = undefined;
  }

  #clear() {
    [this.#byKey, this.#keyCharacters, this.#order, this.isChanged] = [new Map(), 0, null, true];
  }

  /** @param {StoredRecord} record */
  #apply(record) {
    const literal = literalOf(record);
    if (literal === undefined) return;
    // The same key in two schemas has other bytes, and so is two keys.
    const id = record.keySchema ? `${literal} ${Object.values(record.keySchema).join(" ")}` : literal;
    const [row, size] = [rowOf(record), this.#byKey.size];
    if (row.value) this.#byKey.set(id, { ...row, id, literal });
    else this.#byKey.delete(id);
    this.#keyCharacters += (this.#byKey.size - size) * id.length;
    if (this.#byKey.size !== size) this.#order = null;
    this.#recordsSinceCompared++;
    this.isChanged = true;
  }

  /** The broker then sends only what concerns the sample, however large or busy the topic is. */
  #sampleFilter() {
    /** @type {string[]} */
    const sample = [];
    /** @param {string[]} keys */
    const filterFor = (keys) => `key in [${keys}]${this.#filter && ` && (${this.#filter}\n)`}`;
    for (const { literal } of this.#byKey.values()) {
      if (filterFor([...sample, literal]).length <= MOST_FILTER_CHARACTERS) sample.push(literal);
      if (sample.length === SAMPLE_KEYS) break;
    }
    return sample.length > 0 ? filterFor(sample) : "false";
  }
}

/**
 * The record's key as a filter spells it.
 * @param {StoredRecord} record
 * @returns {string | undefined}
 */
function literalOf({ key, keyBase64, keySchema }) {
  if (keySchema) return /** @type {string} */ (key);
  if (keyBase64 !== undefined) return `b"\\x${hex(decodeBase64(keyBase64)).replaceAll(" ", "\\x")}"`;
  return key === undefined ? undefined : JSON.stringify(key);
}
