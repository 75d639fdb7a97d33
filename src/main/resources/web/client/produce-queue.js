/** @import { Connection } from "./connection.js" */
/** @import { ProduceRequest } from "./produce-request.js" */
import { MillraceError } from "./error.js";
import { listen } from "./listen.js";
import { Timer } from "./timing.js";
import { TopicProducer } from "./topic-producer.js";

const MAX_WAITING_PRODUCES = 10_000;
const MAX_WAITING_BYTES = 64 * 1024 * 1024;

/** Bounds the unanswered produce calls, ends them at their deadlines, and gives each to its topic's producer. */
export class ProduceQueue {
  #connection;
  #waitingCalls = 0;
  #waitingBytes = 0;
  /** @type {Map<string, TopicProducer>} */
  #byTopic = new Map();

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /** @param {ProduceRequest} call */
  add(call) {
    if (call.bytes > MAX_WAITING_BYTES) throw call.tooLargeError(MAX_WAITING_BYTES);
    if (this.#waitingCalls >= MAX_WAITING_PRODUCES || this.#waitingBytes + call.bytes > MAX_WAITING_BYTES) {
      throw new MillraceError("queue_full", "Too many produce calls are unanswered; await some of them", true);
    }
    const { topic, signal } = call;
    const producer = this.#byTopic.get(topic) ?? new TopicProducer(this.#connection, () => this.#byTopic.delete(topic));
    this.#byTopic.set(topic, producer);
    const deadline = new Timer();
    deadline.set(call.timeoutMs, () => producer.reject(call, call.timeoutError()));
    const stopListening = listen([[signal, "abort", () => producer.reject(call, signal?.reason)]]);
    this.#waitingCalls++;
    this.#waitingBytes += call.bytes;
    producer.add(call, () => {
      deadline.clear();
      stopListening();
      this.#waitingCalls--;
      this.#waitingBytes -= call.bytes;
    });
    return call.outcome.promise;
  }

  settled() {
    const calls = [...this.#byTopic.values()].flatMap((producer) => producer.calls);
    return Promise.allSettled(calls.map((call) => call.outcome.promise));
  }

  onConnected() {
    for (const producer of this.#byTopic.values()) producer.sendSoon();
  }

  onDisconnected() {
    for (const producer of this.#byTopic.values()) producer.onDisconnected();
  }

  /** @param {unknown} error */
  fail(error) {
    for (const producer of this.#byTopic.values()) for (const call of producer.calls) producer.reject(call, error);
  }
}
