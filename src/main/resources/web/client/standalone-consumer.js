/** @import { Frame } from "./frames.js" */
/** @import { Connection } from "./connection.js" */
/** @import { Placement, SubscribeOptions } from "./types.js" */
import { Consumer } from "./consumer.js";
import { MillraceError } from "./error.js";
import { entries, isCursor } from "./offsets.js";

/** A consumer outside any group. It keeps its buffer through a reconnect, and asks for what follows. */
export class StandaloneConsumer extends Consumer {
  /**
   * The view token that goes with the received offsets, and that which goes with the processed ones. The second may
   * be older than they are, but never newer. True stands for a view without a token.
   * @type {{ received?: string | true, processed?: string | true }}
   */
  #tokens = {};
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
    for (const [partition, offset] of entries(from.offsets)) this.buffer.progress(partition, offset);
    if (!this.isView) return;
    this.#tokens.received = this.#tokens.processed = from.view || true;
    if (from.resetting && this.#canReset()) this.beginReset(from.offsets);
  }

  /** @override */
  get cursor() {
    const cursor = super.cursor;
    if (!cursor || !this.isView) return cursor;
    const resetting = this.resets.isResetting ? { resetting: true } : {};
    return { ...cursor, view: this.#tokens.processed, ...resetting, ...this.resets.heldKeys?.forCursor() };
  }

  /** @override */
  request() {
    if (!this.#hasPosition) return { from: this.options.from ?? undefined };
    return { from: { topicId: this.topicId, offsets: this.offsets("received"), view: this.#tokens.received } };
  }

  /**
   * @override
   * @param {Frame} frame
   */
  handle(frame) {
    if (frame.op === "subscribed") this.#subscribed(frame);
    else if (frame.op === "records") this.buffer.add(frame, this.isView);
    else if (frame.op === "gap") this.reportGap(frame);
    else if (frame.op === "reset") return this.#reset(frame);
    this.#tokens.received = frame.view ?? this.#tokens.received;
  }

  /** @override */
  onProgress() {
    if (this.options.commit !== "manual" && !this.buffer.current) this.#adoptToken();
    super.onProgress();
  }

  /**
   * @override
   * @param {Placement} [record]
   */
  commit(record) {
    if (!record) this.#adoptToken();
    return super.commit(record);
  }

  /** @param {Frame} frame */
  #subscribed({ offsets, view }) {
    this.#hasPosition = true;
    this.#tokens.processed ??= view;
    for (const [partition, offset] of entries(offsets)) this.buffer.progress(partition, offset);
  }

  /** @param {Frame} frame */
  #reset({ offsets, ends, view }) {
    if (!this.#canReset()) return;
    this.#tokens = { received: view, processed: view };
    this.ends = ends;
    this.beginReset(offsets);
  }

  #canReset() {
    if (this.resets.heldKeys || this.options.onReset) return true;
    const advice = 'Pass onReset, or forget what was read and subscribe from "snapshot"';
    this.fail(new MillraceError("reset", `This cursor cannot be resumed exactly, and lists no keys. ${advice}`));
    return false;
  }

  #adoptToken() {
    if (this.buffer.isEmpty) this.#tokens.processed = this.#tokens.received;
  }
}
