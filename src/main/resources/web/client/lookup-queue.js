/** @import { Connection } from "./connection.js" */
/** @import { Frame } from "./frames.js" */
/** @import { GetOptions, Key, StoredRecord } from "./types.js" */
import { Deferred } from "./deferred.js";
import { MillraceError } from "./error.js";
import { errorOf, identify } from "./frames.js";
import { keyFields, nameOfGiven } from "./keys.js";
import { listen } from "./listen.js";
import { wholeNumber } from "./options.js";
import { backoffMs, Timer } from "./timing.js";

const DEFAULT_LOOKUP_TIMEOUT_MS = 60_000;
const MAX_WAITING_LOOKUPS = 100_000;
/** With 256 unanswered, a server stops reading the socket, and so holds up its subscriptions. */
const MAX_SENT_LOOKUPS = 200;
const MAX_ID_BYTES = `,"id":"${Number.MAX_SAFE_INTEGER}"`.length;

/**
 * @typedef {object} Lookup
 * @property {object} frame
 * @property {Deferred<StoredRecord | undefined>} outcome
 * @property {Timer} retry
 * @property {number} failures
 */

/** Sends the calls of `get`, and sends them again after a reconnect or a retryable error. */
export class LookupQueue {
  #connection;
  /** Every call that is not over. @type {Set<Lookup>} */
  #waiting = new Set();
  /** Those to send next, in order. @type {Set<Lookup>} */
  #unsent = new Set();
  /** Those that the server has yet to answer, even if nobody waits for that any more. @type {Set<Lookup>} */
  #sent = new Set();

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /**
   * @param {string} topic
   * @param {Key} key
   * @param {GetOptions} options
   */
  async get(topic, key, { raw, signal, timeoutMs = DEFAULT_LOOKUP_TIMEOUT_MS }) {
    const name = nameOfGiven(key);
    if (name === undefined) {
      throw new TypeError(`A key is a string, { keyBase64 } or a decoded key, not ${key === null ? key : typeof key}`);
    }
    if (this.#waiting.size >= MAX_WAITING_LOOKUPS) {
      throw new MillraceError("queue_full", "Too many get calls are unanswered; await some of them", true);
    }
    const frame = { op: "get", topic, ...keyFields(name), raw };
    /** @type {Lookup} */
    const lookup = { frame, outcome: new Deferred(), retry: new Timer(), failures: 0 };
    const deadline = new Timer();
    deadline.set(wholeNumber("timeoutMs", timeoutMs), () =>
      lookup.outcome.reject(new MillraceError("timeout", `No answer in ${timeoutMs} ms for a key of ${topic}`)),
    );
    const stopListening = listen([[signal, "abort", () => lookup.outcome.reject(signal?.reason)]]);
    try {
      this.#waiting.add(lookup);
      this.#enqueue(lookup);
      return await lookup.outcome.promise;
    } finally {
      this.#waiting.delete(lookup);
      this.#unsent.delete(lookup);
      lookup.retry.clear();
      deadline.clear();
      stopListening();
    }
  }

  onConnected() {
    for (const lookup of this.#unsent) {
      if (!this.#connection.isConnected || this.#sent.size >= MAX_SENT_LOOKUPS) return;
      this.#unsent.delete(lookup);
      this.#send(lookup);
    }
  }

  onDisconnected() {
    this.#unsent = new Set([...this.#sent, ...this.#unsent].filter((lookup) => this.#waiting.has(lookup)));
    this.#sent.clear();
  }

  /** @param {unknown} error */
  fail(error) {
    for (const lookup of this.#waiting) lookup.outcome.reject(error);
  }

  /** @param {Lookup} lookup */
  #send(lookup) {
    // The server closes the socket on a larger frame, so sending it again would hold up everything else.
    const { maxFrameBytes = Infinity } = this.#connection.limits;
    if (new TextEncoder().encode(JSON.stringify(lookup.frame)).length + MAX_ID_BYTES > maxFrameBytes) {
      return lookup.outcome.reject(new MillraceError("too_large", `A lookup may take ${maxFrameBytes} bytes`));
    }
    this.#sent.add(lookup);
    this.#connection.request(lookup.frame, (response) => this.#onResponse(lookup, response));
  }

  /** @param {Lookup} lookup */
  #enqueue(lookup) {
    this.#unsent.add(lookup);
    this.onConnected();
  }

  /**
   * @param {Lookup} lookup
   * @param {Frame} response
   */
  #onResponse(lookup, response) {
    this.#sent.delete(lookup);
    if (response.op === "got") {
      lookup.outcome.resolve(response.record ? identify(response.record, response.topicId) : undefined);
    } else if (response.retryable && this.#waiting.has(lookup)) {
      lookup.retry.set(backoffMs(lookup.failures++), () => this.#enqueue(lookup));
    } else {
      lookup.outcome.reject(errorOf(response));
    }
    this.onConnected();
  }
}
