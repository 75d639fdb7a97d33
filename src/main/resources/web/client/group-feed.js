/** @import { Frame } from "./frames.js" */
/** @import { Offsets, Role } from "./types.js" */
import { Committer } from "./committer.js";
import { Feed } from "./feed.js";
import { errorOf } from "./frames.js";
import { ascending, isCursor } from "./offsets.js";
import { Timer } from "./timing.js";

const FINAL_COMMIT_MS = 5_000;

/** A group's member. It hands out records only while it holds their partition. */
export class GroupFeed extends Feed {
  /** @override @type {Role} */
  role = "joining";
  /** What the group last gave. It outlives a reconnect, to be compared with what the group gives next. */
  #held = /** @type {Set<number>} */ (new Set());
  /** Those of the held partitions that must be released. @type {Set<number>} */
  #revoked = new Set();
  #runningRevokeCallbacks = 0;
  #isMember = false;
  #reported = "joining ";
  #committer = new Committer(this);

  /** @override */
  get partitions() {
    return ascending(this.#held);
  }

  /** The partitions that the server would take a commit for. */
  get owned() {
    return this.#isMember ? this.#held : new Set();
  }

  /** @override */
  request() {
    const { group, name, from } = this.options;
    if (isCursor(from)) return { group, name, from: { topicId: from.topicId, offsets: from.offsets } };
    return { group, name, from: from ?? undefined };
  }

  /**
   * @override
   * @param {Frame} frame
   */
  handle(frame) {
    const isReading = this.owned.has(frame.partition) && !this.#revoked.has(frame.partition);
    if (frame.op === "records") this.inbox.add(frame, isReading ? Infinity : 0);
    else if (frame.op === "gap" && isReading) this.reportGap(frame);
    else if (frame.op === "assigned") this.#assigned(frame);
    else if (frame.op === "revoke") this.#revoke(frame.partitions);
    else if (frame.op === "committed") this.#committer.confirmed();
    else if (frame.op === "error") this.#committer.refused(errorOf(frame));
  }

  /** @override */
  progressed() {
    this.#releaseWhenDone();
    this.#committer.sendIfIdle();
    super.progressed();
  }

  /** @override */
  hasReachedEnds() {
    return this.owned.size > 0 && super.hasReachedEnds();
  }

  /** @override */
  interrupted() {
    this.#isMember = false;
    this.inbox.discard(this.#held);
    this.#giveUp([...this.#revoked]);
    this.#committer.interrupted();
    if (this.ending) this.#committer.abandonAll(this.ending.error);
    this.#report(this.ending ? "left" : "joining");
  }

  /**
   * @override
   * @param {Offsets} targets
   */
  store(targets) {
    const stored = this.#committer.waitFor(targets);
    if (this.role === "left") this.#committer.abandonAll(this.ending?.error);
    else if (this.#isMember) this.#committer.abandonUnowned();
    return stored;
  }

  /** @override */
  async finishCommits() {
    if (!this.#isMember) return;
    const patience = new Timer();
    patience.set(FINAL_COMMIT_MS, () => this.#committer.abandonAll());
    // A commit that fails now means only that the next member repeats some records.
    await this.store(this.offsets("processed")).catch(() => {});
    patience.clear();
  }

  /** @override */
  commitBeforeLeaving() {
    this.#committer.send();
  }

  /** @param {Frame} frame */
  #assigned({ partitions, offsets, ends }) {
    // A revoked partition that is listed again is being sent again, from the group's offset.
    const gained = partitions.filter((partition) => !this.owned.has(partition) || this.#revoked.has(partition));
    const lost = this.partitions.filter((partition) => !partitions.includes(partition));
    this.inbox.discard(new Set(lost));
    this.#giveUp(lost);
    for (const partition of gained) this.inbox.restart(partition, offsets[partition]);
    this.#held = new Set(partitions);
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
    this.inbox.discard(this.#revoked);
    this.#runningRevokeCallbacks++;
    Promise.resolve([...partitions])
      .then((revoked) => this.options.onRevoke?.(revoked))
      .catch((error) => void this.close({ error }))
      .finally(() => {
        this.#runningRevokeCallbacks--;
        this.progressed();
      });
  }

  /** Waits for the loop's body, and then for the commit, so that the next owner repeats nothing. */
  #releaseWhenDone() {
    if (this.#revoked.size === 0 || this.#runningRevokeCallbacks > 0) return;
    const revoked = [...this.#revoked];
    const isBusy = (/** @type {number} */ partition) =>
      this.inbox.inHand?.partition === partition || this.#committer.isBehind(partition);
    if (revoked.some(isBusy)) return;
    this.#giveUp(revoked);
    this.send("release");
  }

  /** @param {number[]} partitions */
  #giveUp(partitions) {
    for (const partition of partitions) {
      this.#held.delete(partition);
      this.#revoked.delete(partition);
      this.inbox.giveUp(partition);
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
