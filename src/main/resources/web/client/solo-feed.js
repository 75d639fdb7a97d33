/** @import { Frame } from "./frames.js" */
/** @import { Link } from "./link.js" */
/** @import { Offsets, SubscribeOptions } from "./types.js" */
import { Feed } from "./feed.js";
import { entries, isCursor } from "./offsets.js";

/**
 * A subscription outside any group. It keeps its buffer through a reconnect, and asks for what follows.
 *
 * An interrupted snapshot cannot simply go on from its offsets, which would bring superseded values, nor start over,
 * which would miss deletions. So it takes from a second snapshot only what the first still owed, and then reads on
 * from where the first was to end.
 */
export class SoloFeed extends Feed {
  /** @type {Offsets | undefined} */
  #snapshotEnds;
  /** Set while a second snapshot stands in for the first. @type {Offsets | undefined} */
  #limits;
  #hasPosition = false;

  /**
   * @param {Link} link
   * @param {string} topic
   * @param {SubscribeOptions} options
   */
  constructor(link, topic, options) {
    super(link, topic, options);
    const { from } = options;
    if (!isCursor(from)) return;
    this.#hasPosition = true;
    this.topicId = from.topicId;
    this.#snapshotEnds = from.snapshotEnds;
    for (const [partition, offset] of entries(from.offsets)) this.inbox.progress(partition, offset);
  }

  /** @override */
  get cursor() {
    const cursor = super.cursor;
    return cursor && this.#snapshotOwes("processed") ? { ...cursor, snapshotEnds: { ...this.#snapshotEnds } } : cursor;
  }

  /** @override */
  request() {
    if (!this.#hasPosition) return { from: this.options.from ?? undefined };
    this.#limits = this.#snapshotOwes("received") ? this.#snapshotEnds : undefined;
    return { from: this.#limits ? "snapshot" : { topicId: this.topicId, offsets: this.offsets("received") } };
  }

  /**
   * @override
   * @param {Frame} frame
   */
  handle(frame) {
    if (frame.op === "subscribed") this.#subscribed(frame);
    else if (frame.op === "records") this.inbox.add(frame, this.#limit(frame.partition));
    else if (frame.op === "gap" && !this.#limits) this.reportGap(frame);
    if (this.#limits && !this.#snapshotOwes("received")) this.resubscribe();
  }

  /** @param {Frame} frame */
  #subscribed({ offsets, ends }) {
    if (!this.#hasPosition && this.options.from === "snapshot") this.#snapshotEnds = ends;
    this.#hasPosition = true;
    for (const [partition, offset] of entries(offsets)) {
      const start = Math.min(offset, this.#limit(partition));
      this.inbox.progress(partition, start);
      if (this.#limits) this.inbox.skipTo(partition, start);
    }
  }

  /** @param {number} partition */
  #limit(partition) {
    return this.#limits ? (this.#limits[partition] ?? 0) : Infinity;
  }

  /** @param {"received" | "processed"} figure */
  #snapshotOwes(figure) {
    return entries(this.#snapshotEnds ?? {}).some(([partition, end]) => this.inbox.progress(partition)[figure] < end);
  }
}
