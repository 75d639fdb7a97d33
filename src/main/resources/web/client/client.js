/** @import { Consumer } from "./consumer.js" */
/** @import { ClientOptions, Key, Status, SubscribeOptions, Subscription } from "./types.js" */
/** @import { GetOptions, NewRecord, Placement, ProduceOptions, StoredRecord, View, ViewOptions } from "./types.js" */
import { servingNode, socketUrl } from "./address.js";
import { MillraceError } from "./error.js";
import { GroupConsumer } from "./group-consumer.js";
import { Connection } from "./connection.js";
import { listen } from "./listen.js";
import { LookupQueue } from "./lookup-queue.js";
import { isCursor } from "./offsets.js";
import { CLIENT_OPTIONS, GET_OPTIONS, PRODUCE_OPTIONS, SUBSCRIBE_OPTIONS, VIEW_OPTIONS } from "./option-types.js";
import { CURSOR_FIELDS, START_FIELDS } from "./option-types.js";
import { checkOptions, checkType } from "./options.js";
import { ProduceQueue } from "./produce-queue.js";
import { ProduceRequest } from "./produce-request.js";
import { StandaloneConsumer } from "./standalone-consumer.js";
import { subscriptionOf } from "./subscription.js";
import { ViewConsumer } from "./view-consumer.js";
import { viewOf } from "./view.js";

/**
 * Starts connecting, and returns at once. Calls made meanwhile wait for the connection.
 * @param {string | URL | (string | URL)[]} [servers] Nodes' HTTP addresses. Default: where this module came from.
 * @param {ClientOptions} [options]
 * @returns {Client}
 */
export function connect(servers, options) {
  return new Client(servers, options);
}

export class Client {
  #connection;
  #produceQueue;
  #lookups;
  #stopListening;
  #closed = false;
  /** @type {Set<Consumer>} */
  #consumers = new Set();

  /**
   * @param {string | URL | (string | URL)[]} [servers]
   * @param {ClientOptions} [options]
   */
  constructor(servers = servingNode(), options = {}) {
    checkOptions(options, CLIENT_OPTIONS);
    options.signal?.throwIfAborted();
    /** @type {() => (Consumer | ProduceQueue | LookupQueue)[]} */
    const listeners = () => [...this.#consumers, this.#produceQueue, this.#lookups];
    this.#connection = new Connection([servers].flat().map(socketUrl), options, listeners);
    this.#produceQueue = new ProduceQueue(this.#connection);
    this.#lookups = new LookupQueue(this.#connection);
    this.#stopListening = listen([
      [options.signal, "abort", () => this.#abort(options.signal?.reason)],
      [globalThis, "online", () => this.#connection.retryNow()],
      [globalThis.document, "visibilitychange", () => this.#connection.retryNow()],
      [globalThis, "pagehide", () => this.#suspend()],
      [globalThis.document, "freeze", () => this.#suspend()],
    ]);
  }

  /** @returns {Status} */
  get status() {
    return this.#connection.status;
  }

  /**
   * Subscribes now. Read the result with `for await`.
   * @template [Value=any]
   * @param {string} topic
   * @param {SubscribeOptions} [options]
   * @returns {Subscription<Value>}
   */
  subscribe(topic, options = {}) {
    checkType("topic", topic, "string");
    checkOptions(options, SUBSCRIBE_OPTIONS);
    const { from } = options;
    if (from && typeof from === "object") checkOptions(from, isCursor(from) ? CURSOR_FIELDS : START_FIELDS, "from");
    this.#requireOpen(options.signal);
    const consumer = new (options.group == null ? StandaloneConsumer : GroupConsumer)(this.#connection, topic, options);
    this.#start(consumer);
    return subscriptionOf(consumer);
  }

  /**
   * Each key's newest record, as a map that keeps itself up to date.
   * @template [Value=any]
   * @param {string} topic
   * @param {ViewOptions} [options]
   * @returns {View<Value>}
   */
  view(topic, options = {}) {
    checkType("topic", topic, "string");
    checkOptions(options, VIEW_OPTIONS);
    this.#requireOpen(options.signal);
    const consumer = new ViewConsumer(this.#connection, topic, options);
    this.#start(consumer);
    return viewOf(consumer);
  }

  /**
   * A key's newest record. It sees every write that was acknowledged before the call.
   * @template [Value=any]
   * @param {string} topic
   * @param {Key} key
   * @param {GetOptions} [options]
   * @returns {Promise<StoredRecord<Value> | undefined>} Undefined if the key has none, or is deleted or hidden.
   */
  async get(topic, key, options = {}) {
    checkType("topic", topic, "string");
    checkOptions(options, GET_OPTIONS);
    this.#requireOpen(options.signal);
    return this.#lookups.get(topic, key, options);
  }

  /**
   * Stores records once each, however often the connection drops, and in the order of the calls for this topic.
   * @param {string} topic
   * @param {NewRecord | NewRecord[]} records
   * @param {ProduceOptions} [options]
   * @returns {Promise<Placement[]>} One for each record, in the order given.
   */
  async produce(topic, records, options = {}) {
    checkType("topic", topic, "string");
    checkOptions(options, PRODUCE_OPTIONS);
    this.#requireOpen(options.signal);
    return this.#produceQueue.add(new ProduceRequest(topic, [records].flat(), options));
  }

  /**
   * Ends the subscriptions, views and lookups, waits for the produce calls under way, and disconnects.
   * @returns {Promise<void>}
   */
  async close() {
    this.#closed = true;
    this.#lookups.fail(new MillraceError("closed", "The client is closed"));
    await Promise.all([this.#produceQueue.settled(), ...[...this.#consumers].map((consumer) => consumer.close())]);
    this.#stopListening();
    this.#connection.close();
  }

  /** @param {Consumer} consumer */
  #start(consumer) {
    this.#consumers.add(consumer);
    consumer.start(() => this.#consumers.delete(consumer));
  }

  /** @param {AbortSignal} [signal] */
  #requireOpen(signal) {
    signal?.throwIfAborted();
    if (this.#closed) throw new MillraceError("closed", "The client is closed");
  }

  /** @param {unknown} reason */
  #abort(reason) {
    this.#closed = true;
    for (const consumer of [...this.#consumers]) {
      consumer.commitBeforeLeaving();
      void consumer.close({ error: reason });
    }
    this.#produceQueue.fail(reason);
    this.#lookups.fail(reason);
    this.#stopListening();
    this.#connection.close();
  }

  /** A frozen page still answers pings, so it would keep its partitions. It reconnects when its timers run again. */
  #suspend() {
    for (const consumer of this.#consumers) consumer.commitBeforeLeaving();
    this.#connection.drop(new MillraceError("unavailable", "The page was suspended", true));
  }
}
