/** @import { NewRecord, Placement, ProduceOptions } from "./types.js" */
import { Deferred } from "./deferred.js";
import { MillraceError } from "./error.js";
import { wholeNumber } from "./options.js";

/** Half the time that the server remembers an idempotency key, which leaves a retry time to arrive. */
const MAX_TIMEOUT_MS = 60_000;
const UTF_8 = new TextEncoder();

/** One call of `produce`. */
export class ProduceRequest {
  /** @type {Deferred<Placement[]>} */
  outcome = new Deferred();
  wasSent = false;
  #startedAtMs = Date.now();
  #startedAtUptimeMs = performance.now();

  /**
   * @param {string} topic
   * @param {NewRecord[]} records
   * @param {ProduceOptions} options
   */
  constructor(topic, records, { idempotencyKey, timeoutMs = MAX_TIMEOUT_MS, signal }) {
    this.topic = topic;
    this.signal = signal;
    this.idempotencyKey = idempotencyKey ?? undefined;
    this.timeoutMs = wholeNumber("timeoutMs", timeoutMs, MAX_TIMEOUT_MS);
    this.count = records.length;
    /** The records with commas between. Encoded now, so that the caller may change its objects. */
    this.json = JSON.stringify(records.map(toSend)).slice(1, -1);
    this.bytes = utf8Length(this.json);
  }

  /** Reads both clocks: one can be set back, and the other stops while a laptop sleeps. */
  get isExpired() {
    return Math.max(Date.now() - this.#startedAtMs, performance.now() - this.#startedAtUptimeMs) >= this.timeoutMs;
  }

  timeoutError() {
    const outcome = this.wasSent ? "they may have been stored" : "they were never sent";
    return new MillraceError("timeout", `No answer in ${this.timeoutMs} ms for records to ${this.topic}; ${outcome}`);
  }

  /** @param {number} maxBytes */
  tooLargeError(maxBytes) {
    return new MillraceError("too_large", `These records take ${this.bytes} bytes, and one call may take ${maxBytes}`);
  }
}

/** @param {string} text */
export function utf8Length(text) {
  return /[\u0080-\uffff]/.test(text) ? UTF_8.encode(text).length : text.length;
}

/** @param {NewRecord} record */
function toSend(record) {
  if (typeof record !== "object" || record === null) return record;
  // JSON would leave these out or empty them, and a record without its value deletes its key.
  if (record instanceof Promise) throw new TypeError("A record cannot be a promise; await it");
  for (const [name, field] of Object.entries(record)) {
    const isLost = typeof field === "function" || typeof field === "symbol" || /** @type {any} */ (field)?.then?.call;
    if (isLost || (typeof field === "number" && !Number.isFinite(field))) {
      throw new TypeError(`A record's ${name} cannot be ${typeof field === "function" ? "a function" : String(field)}`);
    }
  }
  // A record that was read may be produced again. Any other `id` is a mistake, for the server to name.
  return "offset" in record ? { ...record, id: undefined, keyId: undefined } : record;
}
