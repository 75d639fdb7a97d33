/** @import { Connection } from "./connection.js" */
/** @import { ProduceRequest } from "./produce-request.js" */
import { MillraceError } from "./error.js";
import { errorOf } from "./frames.js";
import { listen } from "./listen.js";
import { backoffMs, Timer } from "./timing.js";

const MAX_WAITING_PRODUCES = 10_000;
const MAX_WAITING_BYTES = 64 * 1024 * 1024;

/** Sends one produce call at a time for each topic, so that a retry cannot be overtaken. */
export class ProduceQueue {
  #connection;
  #waitingBytes = 0;
  /** @type {Map<ProduceRequest, () => void>} Every unanswered call, with what stops its deadline and its signal. */
  #waiting = new Map();
  /** @type {Map<string, Set<ProduceRequest>>} */
  #byTopic = new Map();

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /** @param {ProduceRequest} call */
  add(call) {
    if (call.bytes > MAX_WAITING_BYTES) throw tooLarge(call, MAX_WAITING_BYTES);
    if (this.#waiting.size >= MAX_WAITING_PRODUCES || this.#waitingBytes + call.bytes > MAX_WAITING_BYTES) {
      throw new MillraceError("queue_full", "Too many produce calls are unanswered; await some of them", true);
    }
    const deadline = new Timer();
    deadline.set(call.timeoutMs, () => this.#reject(call, call.timeoutError()));
    const stopListening = listen([[call.signal, "abort", () => this.#reject(call, call.signal?.reason)]]);
    this.#waiting.set(call, () => {
      deadline.clear();
      stopListening();
    });
    this.#waitingBytes += call.bytes;
    this.#byTopic.set(call.topic, (this.#byTopic.get(call.topic) ?? new Set()).add(call));
    this.#sendNext(call.topic);
    return call.outcome.promise;
  }

  settled() {
    return Promise.allSettled([...this.#waiting.keys()].map((call) => call.outcome.promise));
  }

  onConnected() {
    for (const topic of [...this.#byTopic.keys()]) this.#sendNext(topic);
  }

  onDisconnected() {
    for (const call of this.#waiting.keys()) call.id = null;
  }

  /** @param {unknown} error */
  fail(error) {
    for (const call of [...this.#waiting.keys()]) this.#remove(call).reject(error);
  }

  /** @param {string} topic */
  #sendNext(topic) {
    if (!this.#connection.isConnected) return;
    const { maxFrameBytes = Infinity } = this.#connection.limits;
    for (const call of this.#byTopic.get(topic) ?? []) {
      if (call.id !== null || call.retry.isSet) return;
      // The deadline's timer may be late, and by now the server may have forgotten the key.
      if (call.isExpired) this.#remove(call).reject(call.timeoutError());
      else if (call.signal?.aborted) this.#remove(call).reject(call.signal.reason);
      else if (call.bytes > maxFrameBytes) this.#remove(call).reject(tooLarge(call, maxFrameBytes));
      else return this.#send(call);
    }
  }

  /** @param {ProduceRequest} call */
  #send(call) {
    const id = this.#connection.route((frame) => {
      if (frame.op === "produced") {
        this.#remove(call).resolve(frame.results);
        this.#sendNext(call.topic);
      } else if (frame.op === "error" && frame.retryable) {
        this.#connection.forget(id);
        call.id = null;
        call.retry.set(backoffMs(call.attempts - 1), () => this.#sendNext(call.topic));
      } else if (frame.op === "error") {
        this.#reject(call, errorOf(frame));
      }
    });
    call.id = id;
    call.attempts++;
    this.#connection.send(call.frame(id));
  }

  /**
   * @param {ProduceRequest} call
   * @param {unknown} error
   */
  #reject(call, error) {
    this.#remove(call).reject(error);
    this.#sendNext(call.topic);
  }

  /** @param {ProduceRequest} call */
  #remove(call) {
    this.#waiting.get(call)?.();
    this.#waiting.delete(call);
    this.#waitingBytes -= call.bytes;
    call.retry.clear();
    if (call.id !== null) this.#connection.forget(call.id);
    const queue = this.#byTopic.get(call.topic);
    queue?.delete(call);
    if (queue?.size === 0) this.#byTopic.delete(call.topic);
    return call.outcome;
  }
}

/**
 * @param {ProduceRequest} call
 * @param {number} maxBytes
 */
function tooLarge(call, maxBytes) {
  return new MillraceError("too_large", `These records take ${call.bytes} bytes, and one call may take ${maxBytes}`);
}
