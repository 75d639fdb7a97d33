/** @import { ProduceRequest } from "./produce-request.js" */
import { utf8Length } from "./produce-request.js";

/** Calls that go in one message, under one idempotency key. So every attempt has the same records. */
export class ProduceBatch {
  /** The id of the attempt that awaits its response. @type {string | null} */
  id = null;
  /** Set while the server says which of the calls made it refuse them all. */
  isValidating = false;
  failures = 0;
  #key;

  /** @param {ProduceRequest[]} calls Of one topic. One with a key of its own is alone. */
  constructor(calls) {
    this.calls = calls;
    this.bytes = calls.reduce((sum, call) => sum + call.bytes + 1, 0);
    this.#key = calls[0].idempotencyKey ?? randomKey();
  }

  /**
   * @param {string} id
   * @param {string | undefined} after The id of a message without which this one must not be stored.
   */
  frame(id, after) {
    return produceFrame({ id, after, idempotencyKey: this.#key }, this.calls);
  }
}

/**
 * @param {object} fields
 * @param {ProduceRequest[]} calls
 */
export function produceFrame(fields, calls) {
  const records = calls.filter((call) => call.count > 0).map((call) => call.json);
  return `${JSON.stringify({ op: "produce", topic: calls[0].topic, ...fields }).slice(0, -1)},"records":[${records}]}`;
}

/**
 * The most that a message takes besides the records of its calls.
 * @param {ProduceRequest} call The first of them.
 */
export function envelopeBytes({ topic, idempotencyKey = "" }) {
  return 160 + utf8Length(JSON.stringify(topic + idempotencyKey));
}

/** `crypto.randomUUID` is missing from pages that are served over plain HTTP. */
function randomKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(36)).join("-");
}
