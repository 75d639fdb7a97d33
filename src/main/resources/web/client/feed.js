/** @import { Frame } from "./frames.js" */
/** @import { Link } from "./link.js" */
/** @import { Cursor, Offsets, Placement, Role, SubscribeOptions } from "./types.js" */
import { Deferred } from "./deferred.js";
import { MillraceError } from "./error.js";
import { errorOf } from "./frames.js";
import { Inbox } from "./inbox.js";
import { listen } from "./listen.js";
import { ascending, entries } from "./offsets.js";
import { backoffMs, Timer } from "./timing.js";

/** One subscription, across all the subscriptions on the wire that it takes to keep it going. */
export class Feed {
  /** @type {Deferred<void>} */
  ready = new Deferred();
  caughtUp = false;
  /** @type {Role | null} */
  role = null;
  /** @type {string | undefined} */
  topicId;
  /** Where each partition ended at the latest subscription. @type {Offsets | null} */
  ends = null;
  /** Set once nothing more will be taken from the server. @type {{ error?: unknown } | null} */
  ending = null;
  /** @type {Promise<void> | null} */
  #closing = null;
  /** @type {string | null} */
  #id = null;
  #accepted = false;
  #failures = 0;
  #retry = new Timer();
  #wakeLoop = () => {};
  #onEnded = () => {};
  #link;

  /**
   * @param {Link} link
   * @param {string} topic
   * @param {SubscribeOptions} options
   */
  constructor(link, topic, options) {
    this.#link = link;
    this.topic = topic;
    this.options = options;
    this.inbox = new Inbox(options);
    // The loop throws the same error, so nobody has to look at this promise.
    this.ready.promise.catch(() => {});
  }

  /** @returns {number[]} */
  get partitions() {
    return ascending(this.inbox.partitions.keys());
  }

  /** @returns {Cursor | null} */
  get cursor() {
    if (!this.ends && this.inbox.partitions.size === 0) return null;
    return { topicId: this.topicId, offsets: this.offsets("processed") };
  }

  /** @param {() => void} onEnded */
  start(onEnded) {
    const { signal } = this.options;
    const stopListening = listen([[signal, "abort", () => void this.close({ error: signal?.reason })]]);
    this.#onEnded = () => {
      stopListening();
      onEnded();
    };
    if (this.#link.isUp) this.linkUp();
  }

  async *records() {
    try {
      while (!this.#closing) {
        const record = this.inbox.take();
        if (record) {
          this.#grantCredit();
          yield record;
          // Reached only when the loop asks for more: `break` and exceptions go straight to `finally`.
          this.inbox.finishInHand();
          this.progressed();
        } else if (this.ending) {
          break;
        } else {
          const woken = new Promise((resolve) => (this.#wakeLoop = () => resolve(null)));
          this.progressed();
          await woken;
        }
      }
      if (this.ending && "error" in this.ending) throw this.ending.error;
    } finally {
      await this.close();
    }
  }

  /** @param {Placement} [record] */
  async commit(record) {
    const targets = record ? { [record.partition]: record.offset + 1 } : this.offsets("handedOut");
    for (const [partition, next] of entries(targets)) this.inbox.markProcessed(partition, next);
    await this.store(targets);
  }

  /**
   * Ends the subscription at once, without handing out what is buffered.
   * @param {{ error?: unknown }} [ending]
   */
  close(ending = {}) {
    this.ending ??= ending;
    this.#wakeLoop();
    return (this.#closing ??= this.finishCommits().then(() => this.#end()));
  }

  /**
   * Ends the subscription. The loop throws after the records that it can still be given.
   * @param {unknown} error
   */
  fail(error) {
    this.ending ??= { error };
    this.#end();
  }

  linkUp() {
    this.#retry.clear();
    if (this.ending || this.#id !== null) return;
    const { filter, raw } = this.options;
    const request = { topic: this.topic, filter, raw, credit: this.inbox.openingCredit(), ...this.request() };
    this.#id = this.#link.route((frame) => this.#receive(frame));
    this.send("subscribe", request);
  }

  linkDown() {
    this.#retry.clear();
    if (this.#id !== null) this.#link.forget(this.#id);
    this.#id = null;
    this.#accepted = false;
    this.interrupted();
  }

  /** Replaces the subscription on the wire with one that starts where `request` now says. */
  resubscribe() {
    this.send("unsubscribe");
    this.linkDown();
    this.linkUp();
  }

  /**
   * @param {string} op
   * @param {object} [fields]
   */
  send(op, fields) {
    if (this.#id !== null) this.#link.send({ op, id: this.#id, ...fields });
  }

  /** @param {"received" | "handedOut" | "processed"} figure */
  offsets(figure) {
    return Object.fromEntries(this.partitions.map((partition) => [partition, this.inbox.progress(partition)[figure]]));
  }

  /**
   * Runs one of the page's callbacks. If it throws, so does the loop.
   * @param {() => void} callback
   */
  notify(callback) {
    try {
      callback();
    } catch (error) {
      void this.close({ error });
    }
  }

  /** Acts on any change in the inbox. */
  progressed() {
    if (this.ending) return;
    this.#grantCredit();
    if (!this.caughtUp && !this.inbox.inHand && this.hasReachedEnds()) {
      this.caughtUp = true;
      this.notify(() => this.options.onCaughtUp?.());
    }
  }

  hasReachedEnds() {
    const { ends, inbox } = this;
    return ends !== null && this.partitions.every((each) => inbox.progress(each).handedOut >= (ends[each] ?? 0));
  }

  /** @param {Frame} frame */
  reportGap({ partition, from, to }) {
    this.notify(() => this.options.onGap?.({ partition, from, to }));
    // A page that stops at a gap must meet it again if it resumes from its cursor.
    if (!this.ending) this.inbox.skipTo(partition, to);
  }

  // What a kind of feed fills in.

  /** @returns {object} The fields of `subscribe` that say where to start. */
  request() {
    return {};
  }

  /** @param {Frame} _frame Any but an error that ends the subscription. */
  handle(_frame) {}

  /** The subscription on the wire is over. */
  interrupted() {}

  /** @param {Offsets} _targets Processed offsets to wait for the server to have. */
  async store(_targets) {}

  async finishCommits() {}

  /** Sends what is uncommitted without waiting, because the socket is about to close. */
  commitBeforeLeaving() {}

  /** @param {Frame} frame */
  #receive(frame) {
    if (frame.op === "error" && (frame.ended || !this.#accepted)) return this.#endedByServer(errorOf(frame));
    if (frame.op === "subscribed") {
      if ((this.topicId ??= frame.topicId) !== frame.topicId) {
        return this.fail(new MillraceError("unknown_topic", `The topic ${this.topic} was deleted and created again`));
      }
      this.#accepted = true;
      this.ends = frame.ends;
    } else if (frame.op === "records") {
      this.#failures = 0;
      for (const record of frame.records) record.id = `${this.topicId}:${record.partition}:${record.offset}`;
    }
    this.handle(frame);
    if (frame.op === "subscribed") {
      this.caughtUp &&= this.hasReachedEnds();
      this.ready.resolve();
    }
    this.progressed();
    this.#wakeLoop();
  }

  /** @param {MillraceError} error */
  #endedByServer(error) {
    this.linkDown();
    if (error.retryable) this.#retry.set(backoffMs(this.#failures++), () => this.linkUp());
    else this.fail(error);
  }

  #grantCredit() {
    const records = this.#accepted && !this.ending ? this.inbox.dueCredit() : 0;
    if (records > 0) this.send("credit", { records });
  }

  #end() {
    this.send("unsubscribe");
    this.linkDown();
    this.ready.reject(this.ending?.error ?? new MillraceError("closed", "The subscription is closed"));
    this.#wakeLoop();
    this.#onEnded();
  }
}
