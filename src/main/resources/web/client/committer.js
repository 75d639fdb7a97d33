/** @import { GroupConsumer } from "./group-consumer.js" */
/** @import { Offsets } from "./types.js" */
import { Deferred } from "./deferred.js";
import { MillraceError } from "./error.js";
import { entries } from "./offsets.js";
import { backoffMs, Timer } from "./timing.js";

/** Commits a group member's offsets with one request in flight, so that a busy loop's commits merge. */
export class Committer {
  #consumer;
  /** @type {Offsets[]} */
  #inFlight = [];
  /** @type {Map<Deferred<void>, Offsets>} */
  #waiters = new Map();
  #failures = 0;
  #retry = new Timer();

  /** @param {GroupConsumer} consumer */
  constructor(consumer) {
    this.#consumer = consumer;
  }

  /** @param {number} partition */
  isBehind(partition) {
    const { committed, processed } = this.#consumer.buffer.progress(partition);
    // A commit tells the group that a reset has been carried out.
    return committed < processed && !this.#consumer.resets.covers(partition);
  }

  sendIfIdle() {
    if (this.#inFlight.length === 0 && !this.#retry.isSet) this.send();
  }

  send() {
    const behind = [...this.#consumer.owned].filter((partition) => this.isBehind(partition));
    if (behind.length === 0) return;
    const offsets = Object.fromEntries(behind.map((each) => [each, this.#consumer.buffer.progress(each).processed]));
    this.#inFlight.push(offsets);
    this.#consumer.send("commit", { offsets });
  }

  onCommitted() {
    this.#failures = 0;
    for (const [partition, offset] of entries(this.#inFlight.shift() ?? {})) {
      const progress = this.#consumer.buffer.progress(partition);
      progress.committed = Math.max(progress.committed, Math.min(offset, progress.processed));
    }
    this.#resolveStored();
  }

  /** @param {MillraceError} error */
  onError(error) {
    if (!this.#inFlight.shift()) return;
    // After `not_owner` an assignment is on its way, and the partitions that remain still need their commit.
    if (error.retryable || error.code === "not_owner") {
      this.#retry.set(backoffMs(this.#failures++), () => this.sendIfIdle());
    } else {
      this.#consumer.fail(error);
    }
  }

  interrupted() {
    this.#inFlight = [];
    this.#retry.clear();
  }

  /** @param {Offsets} targets */
  waitFor(targets) {
    /** @type {Deferred<void>} */
    const waiter = new Deferred();
    this.#waiters.set(waiter, targets);
    this.#resolveStored();
    this.sendIfIdle();
    return waiter.promise;
  }

  /** A partition that is being read again from before a commit counts as lost too. */
  abandonUnowned() {
    this.#resolveStored();
    for (const [waiter, targets] of this.#waiters) {
      const { owned, buffer } = this.#consumer;
      const lost = this.#unstored(targets).find(
        (partition) => !owned.has(partition) || buffer.progress(partition).processed < targets[partition],
      );
      if (lost === undefined) continue;
      this.#waiters.delete(waiter);
      waiter.reject(new MillraceError("not_owner", `This member no longer holds partition ${lost}`));
    }
  }

  /** @param {unknown} [error] */
  abandonAll(error = new MillraceError("closed", "The subscription ended before the commit was stored")) {
    for (const waiter of this.#waiters.keys()) waiter.reject(error);
    this.#waiters.clear();
  }

  #resolveStored() {
    for (const [waiter, targets] of this.#waiters) {
      if (this.#unstored(targets).length > 0) continue;
      this.#waiters.delete(waiter);
      waiter.resolve();
    }
  }

  /** @param {Offsets} targets */
  #unstored(targets) {
    return entries(targets)
      .filter(([partition, offset]) => this.#consumer.buffer.progress(partition).committed < offset)
      .map(([partition]) => partition);
  }
}
