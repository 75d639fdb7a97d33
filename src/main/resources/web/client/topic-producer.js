/** @import { Connection } from "./connection.js" */
/** @import { Frame } from "./frames.js" */
/** @import { ProduceRequest } from "./produce-request.js" */
import { errorOf } from "./frames.js";
import { envelopeBytes, ProduceBatch, produceFrame } from "./produce-batch.js";
import { backoffMs, Timer } from "./timing.js";

/** Small, so that on a slow link responses come often enough to show that it is alive. */
const MAX_BATCH_BYTES = 64 * 1024;
const MAX_BATCH_CALLS = 1_000;
const MAX_IN_FLIGHT_BYTES = 4 * 1024 * 1024;
/** The server stores them one after another, so further calls do better to wait and share a batch. */
const MAX_IN_FLIGHT_BATCHES = 16;
/** For calls with keys of their own, which cannot share one. */
const MAX_IN_FLIGHT_KEYED = 128;
/** With these codes the server has stored nothing, and may have objected to only one of the calls. */
const INVALID_CODES = ["bad_request", "too_large"];

/**
 * Sends one topic's calls in batches, several at a time. Each names the one before it, and the server stores it only
 * after that one. So a failure fails all that were sent behind it, and a retry is never overtaken.
 */
export class TopicProducer {
  /** The calls that have no outcome yet, each with what to do once it has. @type {Map<ProduceRequest, () => void>} */
  #open = new Map();
  /** @type {Set<ProduceRequest>} */
  #unbatched = new Set();
  /** In order. Those in flight come first. @type {ProduceBatch[]} */
  #batches = [];
  #retry = new Timer();
  #isSendDue = false;
  #connection;
  #onIdle;

  /**
   * @param {Connection} connection
   * @param {() => void} onIdle Called when no call is left.
   */
  constructor(connection, onIdle) {
    this.#connection = connection;
    this.#onIdle = onIdle;
  }

  get calls() {
    return [...this.#open.keys()];
  }

  /**
   * @param {ProduceRequest} call
   * @param {() => void} onSettled
   */
  add(call, onSettled) {
    this.#open.set(call, onSettled);
    this.#unbatched.add(call);
    this.sendSoon();
  }

  /**
   * A call that was sent stays in its batch, which must not change.
   * @param {ProduceRequest} call
   * @param {unknown} error
   */
  reject(call, error) {
    this.#settle(call).reject(error);
  }

  /** Once the running code has made all its calls. A timer would be slow in a background tab. */
  sendSoon() {
    if (this.#isSendDue) return;
    this.#isSendDue = true;
    queueMicrotask(() => {
      this.#isSendDue = false;
      this.#send();
    });
  }

  onDisconnected() {
    for (const batch of this.#batches) [batch.id, batch.isValidating] = [null, false];
  }

  #send() {
    if (this.#retry.isSet) return;
    let bytes = 0;
    for (let at = 0; this.#connection.isConnected && bytes < MAX_IN_FLIGHT_BYTES; ) {
      const batch = this.#batches[at] ?? this.#nextBatch();
      if (!batch || batch.isValidating) return;
      if (batch.id === null && batch.calls.filter((call) => this.#isWanted(call)).length === 0) {
        this.#batches.splice(at, 1);
        continue;
      }
      if (batch.id === null) this.#sendBatch(batch, this.#batches[at - 1]?.id ?? undefined);
      bytes += batch.bytes;
      at++;
    }
  }

  #nextBatch() {
    const { maxFrameBytes = Infinity } = this.#connection.limits;
    /** @type {ProduceRequest[]} */
    const calls = [];
    let room = 0;
    for (const call of this.#unbatched) {
      const hasKey = call.idempotencyKey !== undefined;
      if (calls.length === 0) {
        if (this.#batches.length >= (hasKey ? MAX_IN_FLIGHT_KEYED : MAX_IN_FLIGHT_BATCHES)) break;
        const maxBytes = maxFrameBytes - envelopeBytes(call);
        if (call.bytes > maxBytes) this.reject(call, call.tooLargeError(maxBytes));
        room = hasKey ? 0 : Math.min(maxBytes, MAX_BATCH_BYTES);
      } else if (hasKey || call.bytes >= room || calls.length === MAX_BATCH_CALLS) break;
      if (!this.#isWanted(call)) continue;
      this.#unbatched.delete(call);
      calls.push(call);
      room -= call.bytes + 1;
    }
    if (calls.length === 0) return undefined;
    this.#batches.push(new ProduceBatch(calls));
    return this.#batches.at(-1);
  }

  /**
   * The deadline's timer may be late, and by now the server may have forgotten the key.
   * @param {ProduceRequest} call
   */
  #isWanted(call) {
    if (call.isExpired) this.reject(call, call.timeoutError());
    else if (call.signal?.aborted) this.reject(call, call.signal.reason);
    return this.#open.has(call);
  }

  /**
   * @param {ProduceBatch} batch
   * @param {string | undefined} after
   */
  #sendBatch(batch, after) {
    const id = this.#connection.route((frame) => {
      if (frame.op === "produced") this.#onStored(batch, frame);
      else if (frame.op === "error") this.#onError(batch, frame);
      else return;
      this.#connection.forget(id);
      this.sendSoon();
    });
    batch.id = id;
    for (const call of batch.calls) call.wasSent = true;
    this.#connection.send(batch.frame(id, after));
  }

  /**
   * @param {ProduceBatch} batch
   * @param {Frame} response
   */
  #onStored(batch, { results }) {
    this.#replace(batch, []);
    let from = 0;
    for (const call of batch.calls) this.#settle(call).resolve(results.slice(from, (from += call.count)));
  }

  /**
   * @param {ProduceBatch} batch
   * @param {Frame} error
   */
  #onError(batch, error) {
    for (const failed of this.#batches.slice(this.#batches.indexOf(batch))) {
      if (failed.id !== null) this.#connection.forget(failed.id);
      failed.id = null;
    }
    if (error.retryable) {
      if (this.#open.size > 0) this.#retry.set(backoffMs(batch.failures++), () => this.#send());
    } else if (batch.calls.length > 1 && INVALID_CODES.includes(error.code)) {
      void this.#dropInvalidCalls(batch);
    } else {
      this.#replace(batch, []);
      for (const call of batch.calls) this.reject(call, errorOf(error));
    }
  }

  /**
   * Asks about all the calls at once, so that any number of bad ones cost one round trip. If the connection drops
   * first, this never goes on, and the batch is sent and refused again.
   * @param {ProduceBatch} batch
   */
  async #dropInvalidCalls(batch) {
    batch.isValidating = true;
    const verdicts = await Promise.all(batch.calls.map((call) => this.#validate(call)));
    if (!batch.isValidating) return;
    const isInvalid = verdicts.map((verdict) => INVALID_CODES.includes(verdict.code));
    batch.calls.forEach((call, at) => isInvalid[at] && this.reject(call, errorOf(verdicts[at])));
    const valid = batch.calls.filter((call) => this.#open.has(call));
    // If none is bad by itself, they are too much together.
    const groups = isInvalid.includes(true) ? [valid] : valid.map((call) => [call]);
    this.#replace(batch, groups.filter((calls) => calls.length > 0).map((calls) => new ProduceBatch(calls)));
    this.sendSoon();
  }

  /**
   * @param {ProduceRequest} call
   * @returns {Promise<Frame>}
   */
  #validate(call) {
    return new Promise((resolve) => {
      const id = this.#connection.route((frame) => {
        if (frame.op !== "validated" && frame.op !== "error") return;
        this.#connection.forget(id);
        resolve(frame);
      });
      this.#connection.send(produceFrame({ id, validateOnly: true }, [call]));
    });
  }

  /**
   * @param {ProduceBatch} batch
   * @param {ProduceBatch[]} others
   */
  #replace(batch, others) {
    this.#batches.splice(this.#batches.indexOf(batch), 1, ...others);
  }

  /** @param {ProduceRequest} call */
  #settle(call) {
    const onSettled = this.#open.get(call);
    if (!onSettled) return call.outcome;
    this.#open.delete(call);
    this.#unbatched.delete(call);
    onSettled();
    if (this.#open.size === 0) {
      this.#retry.clear();
      this.#onIdle();
    }
    return call.outcome;
  }
}
