/** @import { Frame } from "./frames.js" */
/** @import { Offsets, Role } from "./types.js" */
import { Committer } from "./committer.js";
import { Consumer } from "./consumer.js";
import { MillraceError } from "./error.js";
import { errorOf } from "./frames.js";
import { ascending, entries, isCursor } from "./offsets.js";
import { wholeNumber } from "./options.js";
import { Timer } from "./timing.js";

const FINAL_COMMIT_MS = 5_000;
const REBALANCE_TIMEOUT_MS = 300_000;

/** A consumer in a group. It delivers records only while their partition is assigned to it. */
export class GroupConsumer extends Consumer {
  /** @override @type {Role} */
  role = "joining";
  /** The latest assignment. It outlives a reconnect, to be compared with the next one. */
  #assignment = /** @type {Set<number>} */ (new Set());
  /** The assigned partitions that are being revoked. @type {Set<number>} */
  #revoked = new Set();
  /** Those of which it has been given every record that the group has, so that it knows their keys. */
  #readAlone = /** @type {Set<number>} */ (new Set());
  #runningRevokeCallbacks = 0;
  #isMember = false;
  #reported = "joining ";
  #committer = new Committer(this);
  #rebalanceTimeoutMs;

  /** @param {ConstructorParameters<typeof Consumer>} given */
  constructor(...given) {
    super(...given);
    const timeoutMs = this.options.rebalanceTimeoutMs ?? REBALANCE_TIMEOUT_MS;
    this.#rebalanceTimeoutMs = wholeNumber("rebalanceTimeoutMs", timeoutMs);
  }

  /** @override */
  get partitions() {
    return ascending(this.#assignment);
  }

  /** The partitions that the server would take a commit for. */
  get owned() {
    return this.#isMember ? this.#assignment : new Set();
  }

  /** @override */
  request() {
    const { group, name, from } = this.options;
    const member = { group, name, rebalanceTimeoutMs: this.#rebalanceTimeoutMs };
    if (!isCursor(from)) return { ...member, from: from ?? undefined };
    const view = this.isView ? from.view || true : undefined;
    return { ...member, from: { topicId: from.topicId, offsets: from.offsets, view } };
  }

  /**
   * @override
   * @param {Frame} frame
   */
  handle(frame) {
    const isReading = this.owned.has(frame.partition) && !this.#revoked.has(frame.partition);
    if (frame.op === "records" && isReading) this.buffer.add(frame, this.isView);
    else if (frame.op === "records") this.buffer.ignore(frame);
    else if (frame.op === "reset") this.beginReset(frame.offsets);
    else if (frame.op === "gap" && isReading) this.reportGap(frame);
    else if (frame.op === "assigned") this.#onAssigned(frame);
    else if (frame.op === "revoke") this.#revoke(frame.partitions);
    else if (frame.op === "committed") this.#committer.onCommitted();
    else if (frame.op === "error") this.#committer.onError(errorOf(frame));
  }

  /** @override */
  onProgress() {
    this.#releaseWhenDone();
    this.#committer.sendIfIdle();
    super.onProgress();
  }

  /** @override */
  hasReachedEnds() {
    return this.owned.size > 0 && super.hasReachedEnds();
  }

  /** @override */
  interrupted() {
    this.#isMember = false;
    this.buffer.discard(this.#assignment);
    this.#release([...this.#revoked]);
    this.#committer.interrupted();
    if (this.ending) this.#committer.abandonAll(this.ending.error);
    this.#report(this.ending ? "left" : "joining");
  }

  /**
   * @override
   * @param {Offsets} targets
   */
  store(targets) {
    const stored = this.#committer.waitFor(
      Object.fromEntries(entries(targets).filter(([partition]) => !this.resets.covers(partition))),
    );
    if (this.role === "left") this.#committer.abandonAll(this.ending?.error);
    else if (this.#isMember) this.#committer.abandonUnowned();
    return stored;
  }

  /** @override */
  async finishCommits() {
    if (!this.#isMember) return;
    const timeout = new Timer();
    timeout.set(FINAL_COMMIT_MS, () => this.#committer.abandonAll());
    // A commit that fails now means only that the next member repeats some records.
    await this.store(this.offsets("processed")).catch(() => {});
    timeout.clear();
  }

  /** @override */
  commitBeforeLeaving() {
    this.#committer.send();
  }

  /** @param {Frame} frame */
  #onAssigned({ partitions, offsets, ends, reset = [], fresh = [] }) {
    if (!this.options.onReset && reset.some((partition) => !this.#readAlone.has(partition))) {
      const cause = "The group must forget what it has read, and this member does not know all of those keys";
      return this.fail(new MillraceError("reset", `${cause}. Pass onReset`));
    }
    // A revoked partition that is listed again is being sent again, from the group's offset.
    const gained = partitions.filter((partition) => !this.owned.has(partition) || this.#revoked.has(partition));
    const lost = this.partitions.filter((partition) => !partitions.includes(partition));
    this.buffer.discard(new Set(lost));
    this.#release(lost);
    for (const partition of gained) {
      if (offsets[partition] === 0 || fresh.includes(partition)) this.#readAlone.add(partition);
      else if (offsets[partition] > this.buffer.progress(partition).delivered) this.#readAlone.delete(partition);
      // What a view is sent again can undo and redo what it has processed, so none of it may be skipped.
      if (this.isView) this.resets.restart({ [partition]: offsets[partition] });
      else this.buffer.restart(partition, offsets[partition]);
    }
    // The group is new, or has lost its offsets. A loop that holds nothing needs to hear of neither.
    if (fresh.length > 0 && (this.options.onReset || this.resets.heldKeys?.size)) {
      this.beginReset(Object.fromEntries(fresh.map((partition) => [partition, offsets[partition]])));
    }
    this.#assignment = new Set(partitions);
    this.#revoked.clear();
    this.ends = { ...this.ends, ...ends };
    this.#isMember = true;
    this.#committer.abandonUnowned();
    this.caughtUp &&= this.hasReachedEnds();
    this.#report(partitions.length > 0 ? "active" : "standby");
  }

  /** @param {number[]} partitions */
  #revoke(partitions) {
    for (const partition of partitions) this.#revoked.add(partition);
    this.buffer.discard(this.#revoked);
    this.#runningRevokeCallbacks++;
    Promise.resolve([...partitions])
      .then((revoked) => this.options.onRevoke?.(revoked))
      .catch((error) => void this.close({ error }))
      .finally(() => {
        this.#runningRevokeCallbacks--;
        this.onProgress();
      });
  }

  /** Waits for the loop's body, and then for the commit, so that the next owner repeats nothing. */
  #releaseWhenDone() {
    if (this.#revoked.size === 0 || this.#runningRevokeCallbacks > 0 || this.resets.isResetting) return;
    const revoked = [...this.#revoked];
    const isBusy = (/** @type {number} */ partition) =>
      this.buffer.current?.partition === partition || this.#committer.isBehind(partition);
    if (revoked.some(isBusy)) return;
    this.#release(revoked);
    this.send("release");
  }

  /** @param {number[]} partitions */
  #release(partitions) {
    for (const partition of partitions) {
      this.#assignment.delete(partition);
      this.#revoked.delete(partition);
      this.#readAlone.delete(partition);
      this.buffer.release(partition);
    }
  }

  /** @param {Role} role */
  #report(role) {
    const partitions = ascending(this.owned);
    const report = `${role} ${partitions}`;
    if (report === this.#reported) return;
    this.#reported = report;
    this.role = role;
    this.notify(() => this.options.onRole?.(role, partitions));
  }
}
