/** @import { Frame } from "./frames.js" */
/** @import { Connection } from "./connection.js" */
/** @import { Offsets, SubscribeOptions } from "./types.js" */
import { Consumer } from "./consumer.js";
import { entries, isCursor } from "./offsets.js";

/**
 * A consumer outside any group. It keeps its buffer through a reconnect, and asks for what follows.
 *
 * An interrupted snapshot cannot simply go on from its offsets, which would bring superseded values, nor start over,
 * which would miss deletions. So it takes from a second snapshot only what the first had not delivered, and then
 * reads on from where the first was to end.
 */
export class StandaloneConsumer extends Consumer {
  /** @type {Offsets | undefined} */
  #snapshotEnds;
  /** Set while a second snapshot replaces the first. @type {Offsets | undefined} */
  #limits;
  #hasPosition = false;

  /**
   * @param {Connection} connection
   * @param {string} topic
   * @param {SubscribeOptions} options
   */
  constructor(connection, topic, options) {
    super(connection, topic, options);
    const { from } = options;
    if (!isCursor(from)) return;
    this.#hasPosition = true;
    this.topicId = from.topicId;
    this.#snapshotEnds = from.snapshotEnds;
    for (const [partition, offset] of entries(from.offsets)) this.buffer.progress(partition, offset);
  }

  /** @override */
  get cursor() {
    const cursor = super.cursor;
    return cursor && this.#isInSnapshot("processed") ? { ...cursor, snapshotEnds: { ...this.#snapshotEnds } } : cursor;
  }

  /** @override */
  request() {
    if (!this.#hasPosition) return { from: this.options.from ?? undefined };
    this.#limits = this.#isInSnapshot("received") ? this.#snapshotEnds : undefined;
    return { from: this.#limits ? "snapshot" : { topicId: this.topicId, offsets: this.offsets("received") } };
  }

  /**
   * @override
   * @param {Frame} frame
   */
  handle(frame) {
    if (frame.op === "subscribed") this.#subscribed(frame);
    else if (frame.op === "records") this.buffer.add(frame, this.#limit(frame.partition));
    else if (frame.op === "gap" && !this.#limits) this.reportGap(frame);
    if (this.#limits && !this.#isInSnapshot("received")) this.resubscribe();
  }

  /** @param {Frame} frame */
  #subscribed({ offsets, ends }) {
    if (!this.#hasPosition && this.options.from === "snapshot") this.#snapshotEnds = ends;
    this.#hasPosition = true;
    for (const [partition, offset] of entries(offsets)) {
      const start = Math.min(offset, this.#limit(partition));
      this.buffer.progress(partition, start);
      if (this.#limits) this.buffer.skipTo(partition, start);
    }
  }

  /** @param {number} partition */
  #limit(partition) {
    return this.#limits ? (this.#limits[partition] ?? 0) : Infinity;
  }

  /** @param {"received" | "processed"} position */
  #isInSnapshot(position) {
    const ends = entries(this.#snapshotEnds ?? {});
    return ends.some(([partition, end]) => this.buffer.progress(partition)[position] < end);
  }
}
