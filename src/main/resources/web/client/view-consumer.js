/** @import { Frame } from "./frames.js" */
/** @import { Connection } from "./connection.js" */
/** @import { StoredRecord, ViewOptions, ViewSnapshot, ViewStatus } from "./types.js" */
import { Deferred } from "./deferred.js";
import { MillraceError } from "./error.js";
import { keyName, removesKey, rowKey } from "./keys.js";
import { wholeNumber } from "./options.js";
import { RowsBuilder } from "./sorted-rows.js";
import { StandaloneConsumer } from "./standalone-consumer.js";

const DEFAULT_MAX_ROWS = 2_000_000;
/** Records are applied as they come, so this bounds only what is on its way. */
const VIEW_CREDIT = 5_000;

/** Applies a snapshot and its changes to a map. Listeners see the rows only while they are complete. */
export class ViewConsumer extends StandaloneConsumer {
  /** @type {Deferred<void>} */
  loaded = new Deferred();
  #rows = new RowsBuilder();
  /** The rows as they last were when they were complete. */
  #complete = this.#rows.build();
  snapshot = this.#snapshotAt("loading");
  /** Records behind a newer one whose key has other bytes and the same name. @type {Map<string, StoredRecord[]>} */
  #covered = new Map();
  #hasDecodedKeys = false;
  #hasChanged = false;
  #isSubscribed = false;
  /** @type {Set<{ listener: (snapshot: ViewSnapshot) => void }>} */
  #listeners = new Set();
  #maxRows;

  /**
   * @param {Connection} connection
   * @param {string} topic
   * @param {ViewOptions} options
   */
  constructor(connection, topic, { maxRows = DEFAULT_MAX_ROWS, ...options }) {
    super(connection, topic, { ...options, from: "snapshot", buffer: VIEW_CREDIT, onReset: () => this.#clear() });
    this.#maxRows = wholeNumber("maxRows", maxRows);
    // The snapshot has the same error, so nobody has to look at this promise.
    this.loaded.promise.catch(() => {});
  }

  /** @param {(snapshot: ViewSnapshot) => void} listener */
  addListener(listener) {
    listener(this.snapshot);
    const registration = { listener };
    this.#listeners.add(registration);
    return () => void this.#listeners.delete(registration);
  }

  /**
   * @override
   * @param {Frame} frame
   */
  handle(frame) {
    if (frame.op === "subscribed") this.#isSubscribed = true;
    super.handle(frame);
  }

  /** @override */
  onProgress() {
    if (this.ending) return;
    // It gives no retractions, since there is an `onReset`.
    if (this.resets.isResetting) this.resets.finish(this.topicId).next();
    this.#applyBuffered();
    if (this.#rows.size > this.#maxRows) {
      const advice = "narrow its filter, or raise maxRows";
      return this.fail(new MillraceError("too_large", `The view has more than ${this.#maxRows} rows; ${advice}`));
    }
    super.onProgress();
    if (this.#isSubscribed && this.caughtUp) {
      this.#publish("live");
      this.loaded.resolve();
    } else {
      this.#publishStale();
    }
  }

  /**
   * Under a new token's filter, the server resets the view.
   * @override
   */
  followsRights() {
    return true;
  }

  /** @override */
  interrupted() {
    this.#isSubscribed = false;
    if (!this.ending) return this.#publishStale();
    this.#clear();
    this.#publish("closed");
    this.loaded.reject(this.ending.error ?? new MillraceError("closed", "The view is closed"));
  }

  #applyBuffered() {
    for (let record; (record = this.buffer.take()); this.buffer.finishCurrent()) {
      const key = rowKey(record);
      if (key === undefined) continue;
      this.#hasDecodedKeys ||= record.keyId !== undefined;
      if (this.#hasDecodedKeys) this.#applyByName(key, record);
      else if (removesKey(record)) this.#rows.delete(key);
      else this.#rows.set(key, record);
      this.#hasChanged = true;
    }
  }

  /**
   * A key that is written with two schemas is two keys with one name. The row is the newer, as for a lookup.
   * @param {string} key
   * @param {StoredRecord} record
   */
  #applyByName(key, record) {
    const name = keyName(key);
    const shown = this.#rows.get(name);
    const held = shown ? [shown, ...(this.#covered.get(name) ?? [])].filter((each) => rowKey(each) !== key) : [];
    if (!removesKey(record)) held.push(record);
    held.sort((a, b) => b.timestamp - a.timestamp || b.partition - a.partition || b.offset - a.offset);
    if (held.length > 0) this.#rows.set(name, held[0]);
    else this.#rows.delete(name);
    if (held.length > 1) this.#covered.set(name, held.slice(1));
    else this.#covered.delete(name);
  }

  #clear() {
    this.#covered.clear();
    this.#rows = new RowsBuilder();
    this.#hasChanged = true;
  }

  #publishStale() {
    if (this.snapshot.status === "live") this.#publish("stale");
  }

  /** @type {(status: ViewStatus) => ViewSnapshot} */
  #snapshotAt(status) {
    const state = { status, unevaluated: this.unevaluated, error: this.ending?.error };
    return Object.freeze(Object.assign(this.#complete.copy(), state));
  }

  /** @param {ViewStatus} status */
  #publish(status) {
    const hasNewRows = status === "live" && this.#hasChanged;
    if (!hasNewRows && status === this.snapshot.status && this.unevaluated === this.snapshot.unevaluated) return;
    if (hasNewRows) {
      this.#complete = this.#rows.build();
      this.#hasChanged = false;
    }
    this.snapshot = this.#snapshotAt(status);
    for (const registration of [...this.#listeners]) {
      try {
        if (this.#listeners.has(registration)) registration.listener(this.snapshot);
      } catch (error) {
        // As with an event's listeners: the page hears of it, and the others are still called.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
