/** @import { Feed } from "./feed.js" */
/** @import { ClientOptions, Status, SubscribeOptions, Subscription } from "./types.js" */
/** @import { NewRecord, Placement, ProduceOptions } from "./types.js" */
import { socketUrl } from "./address.js";
import { MillraceError } from "./error.js";
import { GroupFeed } from "./group-feed.js";
import { Link } from "./link.js";
import { listen } from "./listen.js";
import { refuseUnknown } from "./options.js";
import { Outbox } from "./outbox.js";
import { Produce } from "./produce.js";
import { SoloFeed } from "./solo-feed.js";
import { subscriptionOf } from "./subscription.js";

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
  #link;
  #outbox;
  #stopListening;
  #closed = false;
  /** @type {Set<Feed>} */
  #feeds = new Set();

  // A page runs the joined file, so `import.meta.url` is that of /millrace.js.
  /**
   * @param {string | URL | (string | URL)[]} [servers]
   * @param {ClientOptions} [options]
   */
  constructor(servers = new URL(".", import.meta.url), options = {}) {
    refuseUnknown(options, "token onStatus deadLinkMs signal WebSocket");
    options.signal?.throwIfAborted();
    /** @type {() => (Feed | Outbox)[]} */
    const users = () => [...this.#feeds, this.#outbox];
    this.#link = new Link([servers].flat().map(socketUrl), options, users);
    this.#outbox = new Outbox(this.#link);
    this.#stopListening = listen([
      [options.signal, "abort", () => this.#abort(options.signal?.reason)],
      [globalThis, "online", () => this.#link.retryNow()],
      [globalThis.document, "visibilitychange", () => this.#link.retryNow()],
      [globalThis, "pagehide", () => this.#suspend()],
      [globalThis.document, "freeze", () => this.#suspend()],
    ]);
  }

  /** @returns {Status} */
  get status() {
    return this.#link.status;
  }

  /**
   * Subscribes now. Read the result with `for await`.
   * @template [Value=any]
   * @param {string} topic
   * @param {SubscribeOptions} [options]
   * @returns {Subscription<Value>}
   */
  subscribe(topic, options = {}) {
    refuseUnknown(options, "from filter group name commit raw buffer signal onCaughtUp onGap onRole onRevoke");
    this.#requireOpen(options.signal);
    const feed = new (options.group == null ? SoloFeed : GroupFeed)(this.#link, topic, options);
    this.#feeds.add(feed);
    feed.start(() => this.#feeds.delete(feed));
    return subscriptionOf(feed);
  }

  /**
   * Stores records once each, however often the link drops, and in the order of the calls for this topic.
   * @param {string} topic
   * @param {NewRecord | NewRecord[]} records
   * @param {ProduceOptions} [options]
   * @returns {Promise<Placement[]>} One for each record, in the order given.
   */
  async produce(topic, records, options = {}) {
    refuseUnknown(options, "idempotencyKey timeoutMs signal");
    this.#requireOpen(options.signal);
    return this.#outbox.add(new Produce(topic, [records].flat(), options));
  }

  /**
   * Ends the subscriptions, waits for the produce calls under way, and disconnects.
   * @returns {Promise<void>}
   */
  async close() {
    this.#closed = true;
    await Promise.all([this.#outbox.settled(), ...[...this.#feeds].map((feed) => feed.close())]);
    this.#stopListening();
    this.#link.close();
  }

  /** @param {AbortSignal} [signal] */
  #requireOpen(signal) {
    signal?.throwIfAborted();
    if (this.#closed) throw new MillraceError("closed", "The client is closed");
  }

  /** @param {unknown} reason */
  #abort(reason) {
    this.#closed = true;
    for (const feed of [...this.#feeds]) {
      feed.commitBeforeLeaving();
      void feed.close({ error: reason });
    }
    this.#outbox.fail(reason);
    this.#stopListening();
    this.#link.close();
  }

  /** A frozen page still answers pings, so it would keep its partitions. It reconnects when its timers run again. */
  #suspend() {
    for (const feed of this.#feeds) feed.commitBeforeLeaving();
    this.#link.drop(new MillraceError("unavailable", "The page was suspended", true));
  }
}
