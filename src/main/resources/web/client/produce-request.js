/** @import { NewRecord, Placement, ProduceOptions } from "./types.js" */
import { Deferred } from "./deferred.js";
import { MillraceError } from "./error.js";
import { wholeNumber } from "./options.js";
import { Timer } from "./timing.js";

/** Half the time that the server remembers an idempotency key, which leaves a retry time to arrive. */
const MAX_TIMEOUT_MS = 60_000;

/** One call of `produce`. */
export class ProduceRequest {
  /** @type {Deferred<Placement[]>} */
  outcome = new Deferred();
  /** The id of the attempt that awaits its response. @type {string | null} */
  id = null;
  attempts = 0;
  retry = new Timer();
  #startedAtMs = Date.now();
  #startedAtUptimeMs = performance.now();
  #fields;

  /**
   * @param {string} topic
   * @param {NewRecord[]} records
   * @param {ProduceOptions} options
   */
  constructor(topic, records, { idempotencyKey = randomKey(), timeoutMs = MAX_TIMEOUT_MS, signal }) {
    this.topic = topic;
    this.signal = signal;
    this.timeoutMs = wholeNumber("timeoutMs", timeoutMs, MAX_TIMEOUT_MS);
    // Encoded now, so that every attempt is the same even if the caller changes its objects.
    this.#fields = JSON.stringify({ op: "produce", topic, idempotencyKey, records: records.map(withoutId) });
    this.bytes = new TextEncoder().encode(this.frame(String(Number.MAX_SAFE_INTEGER))).length;
  }

  /** Reads both clocks: one can be set back, and the other stops while a laptop sleeps. */
  get isExpired() {
    return Math.max(Date.now() - this.#startedAtMs, performance.now() - this.#startedAtUptimeMs) >= this.timeoutMs;
  }

  /** @param {string} id */
  frame(id) {
    return `{"id":"${id}",${this.#fields.slice(1)}`;
  }

  timeoutError() {
    const outcome = this.attempts > 0 ? "they may have been stored" : "they were never sent";
    return new MillraceError("timeout", `No answer in ${this.timeoutMs} ms for records to ${this.topic}; ${outcome}`);
  }
}

/** `crypto.randomUUID` is missing from pages that are served over plain HTTP. */
function randomKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(36)).join("-");
}

/**
 * Lets a record that was read be produced again. Any other `id` is a mistake, for the server to name.
 * @param {NewRecord} record
 */
function withoutId(record) {
  return record instanceof Object && "offset" in record ? { ...record, id: undefined } : record;
}
