// Millrace's client for browsers and Node.js. Apache-2.0.
//
//   import { connect } from "http://localhost:8080/millrace.js";
//   for await (const record of connect().subscribe("quakes", { filter: "value.mag >= 4.5" })) show(record);
//
// It is one module so that a page can import it without a build step. Its parts, from the top:
//
//   Client       what `connect` returns
//   Link         one WebSocket at a time: reconnecting, the heartbeat, and routing answers by id
//   Credentials  presents and renews the token
//   Outbox       produce calls, in order, until each is answered
//   Inbox        one subscription's buffer, and how far each partition has got
//   Feed         one subscription on the wire; SoloFeed resumes by itself, GroupFeed through a group
//   Committer    sends a group member's progress
//
// Only retries and the heartbeat use timers, because a background tab's may run once a minute.

/**
 * The next offset to read, by partition.
 * @typedef {Record<string, number>} Offsets
 */

/**
 * A place in a topic. It is plain JSON: store it, and give it back as `from`.
 * @typedef {object} Cursor
 * @property {Offsets} offsets A partition that is left out starts at its earliest record.
 * @property {string} [topicId] Guards against a topic that was deleted and created again.
 * @property {Offsets} [snapshotEnds] Present while a snapshot is unfinished.
 */

/** @typedef {"latest" | "earliest" | "snapshot" | { time: number } | { last: number } | Cursor} From */

/** @typedef {{ name: string, text?: string, base64?: string }} Header */

/**
 * A record to produce. It has one of `value`, `text` and `base64`, or none for a tombstone.
 * @template [Value=any]
 * @typedef {object} NewRecord
 * @property {string} [key]
 * @property {string} [keyBase64] A key that is not UTF-8.
 * @property {Value} [value] A payload that is JSON.
 * @property {string} [text] A payload that is other UTF-8.
 * @property {string} [base64] Any other payload.
 * @property {Header[]} [headers]
 * @property {number} [partition]
 * @property {number} [timestamp] Milliseconds since 1970.
 */

/** @typedef {{ partition: number, offset: number }} Placement */

/**
 * A record that was read. Its `id` is unique, even among topics that had the same name.
 * @template [Value=any]
 * @typedef {NewRecord<Value> & Placement & { id: string, timestamp: number }} StoredRecord
 */

/**
 * Retention removed the records from `from` up to, but not including, `to` before they were read.
 * @typedef {{ partition: number, from: number, to: number }} Gap
 */

/** @typedef {"connecting" | "connected" | "reconnecting" | "closed"} Status */

/** @typedef {"joining" | "active" | "standby" | "left"} Role */

/**
 * @typedef {object} ClientOptions
 * @property {() => string | Promise<string>} [token] Asked at each connection, and before a token expires.
 * @property {(status: Status, cause?: unknown) => void} [onStatus] Told of each change and each failed attempt.
 * @property {number} [deadLinkMs] How long a link may be silent before it is replaced. Default 10000.
 * @property {AbortSignal} [signal] Closes the client at once, failing all that is under way.
 * @property {new (url: string) => any} [WebSocket] For a runtime that has none, such as Node.js 20.
 */

/**
 * @typedef {object} SubscribeOptions
 * @property {From | null} [from] Default "latest". In a group, "earliest", and only where nothing is committed.
 * @property {string} [filter] A CEL expression that the server applies.
 * @property {string} [group] Shares the partitions, and the progress, with this group's other members.
 * @property {string} [name] This member's name, for display.
 * @property {"auto" | "manual"} [commit] With "manual", only `commit()` marks a record as processed.
 * @property {boolean} [raw] Gives `text` in place of `value`, for numbers that JavaScript cannot hold.
 * @property {number} [buffer] The most records to hold ahead of the loop. Default 500.
 * @property {AbortSignal} [signal] Ends the subscription; the loop throws the signal's reason.
 * @property {() => void} [onCaughtUp] The loop has been through all that existed when it last connected.
 * @property {(gap: Gap) => void} [onGap]
 * @property {(role: Role, partitions: number[]) => void} [onRole]
 * @property {(partitions: number[]) => void | Promise<void>} [onRevoke] A last chance to commit for these.
 */

/**
 * @typedef {object} SubscriptionControls
 * @property {Promise<void>} ready Resolves once the server has accepted the subscription.
 * @property {Cursor | null} cursor Just past the processed records, or null until the start is known.
 * @property {boolean} caughtUp
 * @property {Role | null} role Null outside a group.
 * @property {number[]} partitions Those being read.
 * @property {(record?: Placement) => Promise<void>} commit Marks as processed this record and those before it in
 *   its partition, or else all that were handed out. In a group, resolves once the server has stored that.
 * @property {() => Promise<void>} close Commits what was processed, and ends the loop.
 */

/**
 * @template [Value=any]
 * @typedef {AsyncIterable<StoredRecord<Value>> & Readonly<SubscriptionControls>} Subscription
 */

/**
 * @typedef {object} ProduceOptions
 * @property {string} [idempotencyKey] Your own, to be safe across page loads too. Default: a random one.
 * @property {number} [timeoutMs] How long to keep trying. The default, 60000, is also the most.
 * @property {AbortSignal} [signal]
 */

/**
 * Not for use outside this module: a frame from the server. Which fields it has depends on `op`.
 * @typedef {{
 *   op: string, id: string, code: string, message: string, retryable: boolean, ended?: boolean,
 *   limits?: Record<string, number>, expires?: number | string, topicId: string, offsets: Offsets, ends: Offsets,
 *   partition: number, records: StoredRecord[], next: number, from: number, to: number, partitions: number[],
 *   results: Placement[]
 * }} Frame
 */

const DEFAULT_BUFFER_RECORDS = 500;
const DEFAULT_DEAD_LINK_MS = 10_000;
const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5_000;
const FINAL_COMMIT_MS = 5_000;
const TICKS_UNTIL_PING = 2;
const TICKS_UNTIL_DEAD = 4;

/** Half the time that the server remembers an idempotency key, which leaves a retry time to arrive. */
const LONGEST_PRODUCE_MS = 60_000;
const MAX_WAITING_PRODUCES = 10_000;
const MAX_WAITING_BYTES = 64 * 1024 * 1024;

/** A refusal by the server, with its code, or the client's own `timeout`, `queue_full` or `closed`. */
export class MillraceError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {boolean} [retryable]
   */
  constructor(code, message, retryable = false) {
    super(message);
    this.name = "MillraceError";
    this.code = code;
    this.retryable = retryable;
  }
}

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

/** Keeps one WebSocket open to one of the servers. */
class Link {
  /** @type {Status} */
  status = "connecting";
  /** @type {Record<string, number>} */
  limits = {};
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<string, (frame: Frame) => void>} */
  #routes = new Map();
  #lastId = 0;
  #urlIndex = 0;
  #failures = 0;
  #silentTicks = 0;
  #retry = new Timer();
  #heartbeat = new Timer();
  #urls;
  #users;
  #onStatus;
  #tickMs;
  #WebSocket;
  #credentials;

  /**
   * @param {string[]} urls
   * @param {ClientOptions} options
   * @param {() => (Feed | Outbox)[]} users Those to tell when the link comes and goes.
   */
  constructor(urls, options, users) {
    this.#WebSocket = options.WebSocket ?? globalThis.WebSocket;
    if (!this.#WebSocket) throw new TypeError("This runtime has no WebSocket; pass one as the WebSocket option");
    if (urls.length === 0) throw new TypeError("Give at least one server");
    this.#urls = urls;
    this.#users = users;
    this.#onStatus = options.onStatus;
    this.#tickMs = wholeNumber("deadLinkMs", options.deadLinkMs ?? DEFAULT_DEAD_LINK_MS) / TICKS_UNTIL_DEAD;
    this.#credentials = new Credentials(this, options.token);
    this.#open();
  }

  get isUp() {
    return this.status === "connected";
  }

  /**
   * Gives a new id, whose answers go to `onFrame` until it is forgotten or the link drops.
   * @param {(frame: Frame) => void} onFrame
   */
  route(onFrame) {
    const id = String(++this.#lastId);
    this.#routes.set(id, onFrame);
    return id;
  }

  /** @param {string} id */
  forget(id) {
    this.#routes.delete(id);
  }

  /** @param {object | string} frame An object, or its JSON. */
  send(frame) {
    this.#socket?.send(typeof frame === "string" ? frame : JSON.stringify(frame));
  }

  /**
   * Sends a frame that has one answer, which never comes if the link drops first.
   * @param {object} frame
   * @param {(frame: Frame) => void} onAnswer
   */
  ask(frame, onAnswer) {
    const id = this.route((answer) => {
      if (!["hello", "authenticated", "error"].includes(answer.op)) return;
      this.forget(id);
      onAnswer(answer);
    });
    this.send({ ...frame, id });
  }

  /**
   * Gives this socket up, and tries the next server after a while.
   * @param {unknown} cause
   */
  drop(cause) {
    if (!this.#socket) return;
    this.#discardSocket();
    this.#urlIndex = (this.#urlIndex + 1) % this.#urls.length;
    const fullRounds = Math.floor(this.#failures++ / this.#urls.length);
    this.#retry.set(backoffMs(fullRounds), () => this.#open());
    const wasUp = this.isUp;
    this.#setStatus(this.status === "connecting" ? "connecting" : "reconnecting", cause);
    if (wasUp) for (const user of this.#users()) user.linkDown();
  }

  /**
   * Fails all that is under way, for a reason that waiting will not cure.
   * @param {MillraceError} error
   */
  refuse(error) {
    this.drop(error);
    for (const user of this.#users()) user.fail(error);
  }

  retryNow() {
    if (this.#retry.isSet) this.#open();
  }

  close() {
    if (this.status === "closed") return;
    this.#retry.clear();
    this.#discardSocket();
    this.#setStatus("closed");
    for (const user of this.#users()) user.linkDown();
  }

  #open() {
    this.#retry.clear();
    const url = this.#urls[this.#urlIndex];
    /** @type {WebSocket} */
    const socket = new this.#WebSocket(url);
    // A page is never told why a handshake failed.
    let problem = "it may be down, or this page's origin may be missing from http.allowed-origins";
    socket.onopen = () => {
      problem = "the connection closed";
      this.ask({ op: "hello" }, (answer) => this.#greeted(answer));
    };
    socket.onmessage = (event) => this.#receive(event.data);
    socket.onerror = (event) => (problem = /** @type {ErrorEvent} */ (event).message || problem);
    socket.onclose = (event) => this.drop(unavailable(`No link to ${url}: ${event.reason || problem}`));
    this.#socket = socket;
    this.#silentTicks = 0;
    this.#heartbeat.set(this.#tickMs, () => this.#tick());
  }

  /** @param {Frame} hello */
  #greeted(hello) {
    this.limits = hello.limits ?? {};
    this.#credentials.present(() => {
      this.#setStatus("connected");
      for (const user of this.#users()) if (this.isUp) user.linkUp();
    });
  }

  /** @param {unknown} data */
  #receive(data) {
    this.#silentTicks = 0;
    if (typeof data !== "string") return;
    /** @type {Frame | null} */
    let frame;
    try {
      frame = JSON.parse(data);
    } catch (cause) {
      // Reading on could skip the records that it held.
      this.drop(cause);
      return;
    }
    // Without an id it says that the socket's token has run out, whatever this machine's clock says.
    const hasLapsed = frame?.code === "unauthorized" && (!frame.id || this.#credentials.isOverdue);
    if (frame && hasLapsed && this.isUp) this.drop(errorOf(frame));
    else if (frame) this.#routes.get(frame.id)?.(frame);
  }

  /** Counts ticks rather than time, so that a throttled or busy page does not blame the link for its own delay. */
  #tick() {
    this.#heartbeat.set(this.#tickMs, () => this.#tick());
    if (++this.#silentTicks >= TICKS_UNTIL_DEAD) {
      this.drop(unavailable(`No answer from ${this.#urls[this.#urlIndex]}`));
    } else if (this.isUp) {
      // Not as soon as it connects: a server that accepts and then fails deserves the back-off too.
      this.#failures = 0;
      if (this.#silentTicks === TICKS_UNTIL_PING) this.send({ op: "ping", id: "ping" });
      this.#credentials.renewIfDue();
    }
  }

  #discardSocket() {
    const socket = /** @type {(WebSocket & { terminate?: () => void }) | null} */ (this.#socket);
    this.#socket = null;
    this.#routes.clear();
    this.#heartbeat.clear();
    this.#credentials.reset();
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    // On a dead link, the `ws` package's close() would keep the process alive for half a minute.
    if (socket.terminate && this.#silentTicks >= TICKS_UNTIL_DEAD) socket.terminate();
    else socket.close();
  }

  /**
   * @param {Status} status
   * @param {unknown} [cause]
   */
  #setStatus(status, cause) {
    this.status = status;
    // Later, so that whatever the callback does or throws finds the link in order.
    queueMicrotask(() => this.#onStatus?.(status, cause));
  }
}

/** Presents a token on each socket, and a fresh one when half of its life has passed. */
class Credentials {
  #link;
  #getToken;
  #renewAtMs = Infinity;
  #expiresAtMs = Infinity;
  #socketNumber = 0;

  /**
   * @param {Link} link
   * @param {ClientOptions["token"]} getToken
   */
  constructor(link, getToken) {
    this.#link = link;
    this.#getToken = getToken;
  }

  /** Whether a refusal may only mean that the page slept through the renewal. */
  get isOverdue() {
    return Date.now() >= Math.min(this.#renewAtMs, this.#expiresAtMs);
  }

  reset() {
    this.#socketNumber++;
    this.#renewAtMs = this.#expiresAtMs = Infinity;
  }

  renewIfDue() {
    if (Date.now() < this.#renewAtMs) return;
    this.#renewAtMs = Infinity;
    this.present(() => {});
  }

  /** @param {() => void} onAccepted */
  present(onAccepted) {
    if (!this.#getToken) return onAccepted();
    const socketNumber = this.#socketNumber;
    Promise.resolve()
      .then(this.#getToken)
      .then((token) => {
        if (socketNumber !== this.#socketNumber) return;
        this.#link.ask({ op: "auth", token }, (answer) => this.#answered(answer, onAccepted));
      })
      .catch((cause) => {
        if (socketNumber === this.#socketNumber) this.#link.drop(cause);
      });
  }

  /**
   * @param {Frame} answer
   * @param {() => void} onAccepted
   */
  #answered(answer, onAccepted) {
    if (answer.op === "error") {
      if (answer.retryable) this.#link.drop(errorOf(answer));
      else this.#link.refuse(errorOf(answer));
      return;
    }
    // A token that was just accepted has not expired, whatever this machine's clock says.
    const nowMs = Date.now();
    const expiresAtMs = answer.expires ? new Date(answer.expires).getTime() : Infinity;
    this.#expiresAtMs = Math.max(expiresAtMs, nowMs + 2 * FIRST_RETRY_MS);
    this.#renewAtMs = (nowMs + this.#expiresAtMs) / 2;
    onAccepted();
  }
}

/** One call of `produce`. */
class Produce {
  /** @type {Deferred<Placement[]>} */
  outcome = new Deferred();
  /** The id of the attempt that awaits its answer. @type {string | null} */
  id = null;
  attempts = 0;
  retry = new Timer();
  #startedAtMs = Date.now();
  #startedAtUptimeMs = performance.now();
  #fields;

  /**
   * @param {string} topic
   * @param {NewRecord[]} records
   * @param {ProduceOptions} options
   */
  constructor(topic, records, { idempotencyKey = randomKey(), timeoutMs = LONGEST_PRODUCE_MS, signal }) {
    this.topic = topic;
    this.signal = signal;
    this.timeoutMs = wholeNumber("timeoutMs", timeoutMs, LONGEST_PRODUCE_MS);
    // Encoded now, so that every attempt is the same even if the caller changes its objects.
    this.#fields = JSON.stringify({ op: "produce", topic, idempotencyKey, records: records.map(withoutId) });
    this.bytes = new TextEncoder().encode(this.frame(String(Number.MAX_SAFE_INTEGER))).length;
  }

  /** Asks both clocks: one can be set back, and the other stops while a laptop sleeps. */
  get isExpired() {
    return Math.max(Date.now() - this.#startedAtMs, performance.now() - this.#startedAtUptimeMs) >= this.timeoutMs;
  }

  /** @param {string} id */
  frame(id) {
    return `{"id":"${id}",${this.#fields.slice(1)}`;
  }

  timeoutError() {
    const fate = this.attempts > 0 ? "they may have been stored" : "they were never sent";
    return new MillraceError("timeout", `No answer in ${this.timeoutMs} ms for records to ${this.topic}; ${fate}`);
  }
}

/** Sends one produce call at a time for each topic, so that a retry cannot be overtaken. */
class Outbox {
  #link;
  #waitingBytes = 0;
  /** @type {Map<Produce, () => void>} Every unanswered call, with what stops its deadline and its signal. */
  #waiting = new Map();
  /** @type {Map<string, Set<Produce>>} */
  #lanes = new Map();

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
  }

  /** @param {Produce} call */
  add(call) {
    if (call.bytes > MAX_WAITING_BYTES) throw tooLarge(call, MAX_WAITING_BYTES);
    if (this.#waiting.size >= MAX_WAITING_PRODUCES || this.#waitingBytes + call.bytes > MAX_WAITING_BYTES) {
      throw new MillraceError("queue_full", "Too many produce calls are unanswered; await some of them", true);
    }
    const deadline = new Timer();
    deadline.set(call.timeoutMs, () => this.#giveUp(call, call.timeoutError()));
    const stopListening = listen([[call.signal, "abort", () => this.#giveUp(call, call.signal?.reason)]]);
    this.#waiting.set(call, () => {
      deadline.clear();
      stopListening();
    });
    this.#waitingBytes += call.bytes;
    this.#lanes.set(call.topic, (this.#lanes.get(call.topic) ?? new Set()).add(call));
    this.#sendNext(call.topic);
    return call.outcome.promise;
  }

  settled() {
    return Promise.allSettled([...this.#waiting.keys()].map((call) => call.outcome.promise));
  }

  linkUp() {
    for (const topic of [...this.#lanes.keys()]) this.#sendNext(topic);
  }

  linkDown() {
    for (const call of this.#waiting.keys()) call.id = null;
  }

  /** @param {unknown} error */
  fail(error) {
    for (const call of [...this.#waiting.keys()]) this.#remove(call).reject(error);
  }

  /** @param {string} topic */
  #sendNext(topic) {
    if (!this.#link.isUp) return;
    const { maxFrameBytes = Infinity } = this.#link.limits;
    for (const call of this.#lanes.get(topic) ?? []) {
      if (call.id !== null || call.retry.isSet) return;
      // The deadline's timer may be late, and by now the server may have forgotten the key.
      if (call.isExpired) this.#remove(call).reject(call.timeoutError());
      else if (call.signal?.aborted) this.#remove(call).reject(call.signal.reason);
      else if (call.bytes > maxFrameBytes) this.#remove(call).reject(tooLarge(call, maxFrameBytes));
      else return this.#send(call);
    }
  }

  /** @param {Produce} call */
  #send(call) {
    const id = this.#link.route((frame) => {
      if (frame.op === "produced") {
        this.#remove(call).resolve(frame.results);
        this.#sendNext(call.topic);
      } else if (frame.op === "error" && frame.retryable) {
        this.#link.forget(id);
        call.id = null;
        call.retry.set(backoffMs(call.attempts - 1), () => this.#sendNext(call.topic));
      } else if (frame.op === "error") {
        this.#giveUp(call, errorOf(frame));
      }
    });
    call.id = id;
    call.attempts++;
    this.#link.send(call.frame(id));
  }

  /**
   * @param {Produce} call
   * @param {unknown} error
   */
  #giveUp(call, error) {
    this.#remove(call).reject(error);
    this.#sendNext(call.topic);
  }

  /** @param {Produce} call */
  #remove(call) {
    this.#waiting.get(call)?.();
    this.#waiting.delete(call);
    this.#waitingBytes -= call.bytes;
    call.retry.clear();
    if (call.id !== null) this.#link.forget(call.id);
    const lane = this.#lanes.get(call.topic);
    lane?.delete(call);
    if (lane?.size === 0) this.#lanes.delete(call.topic);
    return call.outcome;
  }
}

/** How far one partition has got. Each figure is the offset that comes next. */
class Progress {
  /** The newest record that the loop has not finished with. @type {Delivery | null} */
  unfinished = null;

  /** @param {number} offset */
  constructor(offset) {
    this.received = offset;
    this.handedOut = offset;
    this.processed = offset;
    this.committed = offset;
  }
}

/** A record on its way through the loop. */
class Delivery {
  /**
   * @param {StoredRecord} record
   * @param {Progress} progress
   */
  constructor(record, progress) {
    this.record = record;
    this.progress = progress;
    this.partition = record.partition;
    this.offset = record.offset;
    /** Where the partition stands after this record. It grows past filtered-out records, which so take no room. */
    this.next = record.offset + 1;
  }
}

/** Holds records between the socket and the loop. Credit keeps it within its capacity. */
class Inbox {
  /** @type {Map<number, Progress>} */
  partitions = new Map();
  /** The record that the loop's body is working on. @type {Delivery | null} */
  inHand = null;
  /** @type {Delivery[]} */
  #queue = [];
  #creditOwed = 0;
  #capacity;
  #isManual;

  /** @param {SubscribeOptions} options */
  constructor({ buffer = DEFAULT_BUFFER_RECORDS, commit = "auto" }) {
    if (commit !== "auto" && commit !== "manual") throw new TypeError('commit must be "auto" or "manual"');
    this.#capacity = wholeNumber("buffer", buffer);
    this.#isManual = commit === "manual";
  }

  /**
   * @param {number} partition
   * @param {number} [start] Where a partition that is new to this inbox stands.
   */
  progress(partition, start = 0) {
    const progress = this.partitions.get(partition) ?? new Progress(start);
    this.partitions.set(partition, progress);
    return progress;
  }

  /** The credit for a new subscription on the wire, which replaces any that was owed. */
  openingCredit() {
    this.#creditOwed = 0;
    return this.#capacity - this.#queue.length;
  }

  /** Credit to grant now. It comes in halves of the capacity, to keep frames few. */
  dueCredit() {
    const due = this.#creditOwed * 2 >= this.#capacity ? this.#creditOwed : 0;
    this.#creditOwed -= due;
    return due;
  }

  /**
   * Takes a frame's records, leaving out any that came before and any from `limit` on.
   * @param {Frame} frame
   * @param {number} [limit]
   */
  add({ partition, records, next }, limit = Infinity) {
    const progress = this.progress(partition);
    for (const record of records) {
      if (record.offset < progress.received || record.offset >= limit) {
        this.#creditOwed++;
        continue;
      }
      progress.unfinished = new Delivery(record, progress);
      progress.received = record.offset + 1;
      this.#queue.push(progress.unfinished);
    }
    this.skipTo(partition, Math.min(next, limit));
  }

  /**
   * Notes that no record will come before `next`.
   * @param {number} partition
   * @param {number} next
   */
  skipTo(partition, next) {
    const progress = this.progress(partition);
    if (next <= progress.received) return;
    progress.received = next;
    if (progress.unfinished) progress.unfinished.next = next;
    else this.#pass(progress, next);
  }

  /** The next record for the loop, if there is one. A group may send again what was handed out before. */
  take() {
    for (let delivery; (delivery = this.#queue.shift()); ) {
      this.#creditOwed++;
      if (delivery.offset >= delivery.progress.handedOut) {
        delivery.progress.handedOut = delivery.offset + 1;
        this.inHand = delivery;
        return delivery.record;
      }
      this.#finish(delivery);
    }
    return null;
  }

  finishInHand() {
    if (this.inHand) this.#finish(this.inHand);
    this.inHand = null;
  }

  /**
   * Drops the records that wait. Nothing more may be added for these partitions until `restart`.
   * @param {Set<number>} partitions
   */
  discard(partitions) {
    const kept = this.#queue.filter((delivery) => !partitions.has(delivery.partition));
    this.#creditOwed += this.#queue.length - kept.length;
    this.#queue = kept;
    for (const partition of partitions) this.progress(partition).unfinished = null;
  }

  /**
   * Lets go of a partition. Should it return, records that were never marked as processed come again.
   * @param {number} partition
   */
  giveUp(partition) {
    if (!this.#isManual) return;
    const { processed, committed } = this.progress(partition);
    this.partitions.set(partition, Object.assign(new Progress(processed), { committed }));
  }

  /**
   * Follows the group's offset, while remembering what was processed here but never committed.
   * @param {number} partition
   * @param {number} offset
   */
  restart(partition, offset) {
    // The offset is behind a commit that was confirmed, so somebody wants the group to read again.
    if (offset < this.progress(partition).committed) this.partitions.delete(partition);
    const progress = this.progress(partition);
    progress.received = progress.committed = offset;
    this.markProcessed(partition, offset);
  }

  /**
   * @param {number} partition
   * @param {number} next
   */
  markProcessed(partition, next) {
    const progress = this.progress(partition);
    progress.handedOut = Math.max(progress.handedOut, next);
    progress.processed = Math.max(progress.processed, next);
  }

  /** @param {Delivery} delivery */
  #finish(delivery) {
    if (delivery.progress.unfinished === delivery) delivery.progress.unfinished = null;
    this.#pass(delivery.progress, delivery.next);
  }

  /**
   * @param {Progress} progress
   * @param {number} next
   */
  #pass(progress, next) {
    progress.handedOut = Math.max(progress.handedOut, next);
    if (!this.#isManual) progress.processed = Math.max(progress.processed, next);
  }
}

/** One subscription, across all the subscriptions on the wire that it takes to keep it going. */
class Feed {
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

/**
 * A subscription outside any group. It keeps its buffer through a reconnect, and asks for what follows.
 *
 * An interrupted snapshot cannot simply go on from its offsets, which would bring superseded values, nor start over,
 * which would miss deletions. So it takes from a second snapshot only what the first still owed, and then reads on
 * from where the first was to end.
 */
class SoloFeed extends Feed {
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

/** A group's member. It hands out records only while it holds their partition. */
class GroupFeed extends Feed {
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

/** Commits a member's progress with one request in flight, so that a busy loop's commits merge. */
class Committer {
  #feed;
  /** @type {Offsets[]} */
  #inFlight = [];
  /** @type {Map<Deferred<void>, Offsets>} */
  #waiters = new Map();
  #failures = 0;
  #retry = new Timer();

  /** @param {GroupFeed} feed */
  constructor(feed) {
    this.#feed = feed;
  }

  /** @param {number} partition */
  isBehind(partition) {
    const { committed, processed } = this.#feed.inbox.progress(partition);
    return committed < processed;
  }

  sendIfIdle() {
    if (this.#inFlight.length === 0 && !this.#retry.isSet) this.send();
  }

  send() {
    const behind = [...this.#feed.owned].filter((partition) => this.isBehind(partition));
    if (behind.length === 0) return;
    const offsets = Object.fromEntries(behind.map((each) => [each, this.#feed.inbox.progress(each).processed]));
    this.#inFlight.push(offsets);
    this.#feed.send("commit", { offsets });
  }

  confirmed() {
    this.#failures = 0;
    for (const [partition, offset] of entries(this.#inFlight.shift() ?? {})) {
      const progress = this.#feed.inbox.progress(partition);
      progress.committed = Math.max(progress.committed, Math.min(offset, progress.processed));
    }
    this.#resolveStored();
  }

  /** @param {MillraceError} error */
  refused(error) {
    if (!this.#inFlight.shift()) return;
    // After `not_owner` an assignment is on its way, and the partitions that remain still need their commit.
    if (error.retryable || error.code === "not_owner") {
      this.#retry.set(backoffMs(this.#failures++), () => this.sendIfIdle());
    } else {
      this.#feed.fail(error);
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

  abandonUnowned() {
    this.#resolveStored();
    for (const [waiter, targets] of this.#waiters) {
      const lost = this.#unstored(targets).find((partition) => !this.#feed.owned.has(partition));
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
      .filter(([partition, offset]) => this.#feed.inbox.progress(partition).committed < offset)
      .map(([partition]) => partition);
  }
}

/** A timeout that replaces its earlier setting. */
class Timer {
  /** @type {ReturnType<typeof setTimeout> | null} */
  #handle = null;

  get isSet() {
    return this.#handle !== null;
  }

  /**
   * @param {number} delayMs
   * @param {() => void} action
   */
  set(delayMs, action) {
    this.clear();
    this.#handle = setTimeout(() => {
      this.#handle = null;
      action();
    }, delayMs);
  }

  clear() {
    if (this.#handle !== null) clearTimeout(this.#handle);
    this.#handle = null;
  }
}

/** @template T */
class Deferred {
  /** @type {(value: T) => void} */
  resolve = () => {};
  /** @type {(error: unknown) => void} */
  reject = () => {};
  /** @type {Promise<T>} */
  promise = new Promise((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });
}

/**
 * The part of a feed that a page may use.
 * @param {Feed} feed
 * @returns {Subscription}
 */
function subscriptionOf(feed) {
  const records = feed.records();
  return {
    [Symbol.asyncIterator]: () => records,
    ready: feed.ready.promise,
    commit: (record) => feed.commit(record),
    close: () => feed.close(),
    get cursor() {
      return feed.cursor;
    },
    get caughtUp() {
      return feed.caughtUp;
    },
    get role() {
      return feed.role;
    },
    get partitions() {
      return feed.role === null || feed.role === "active" ? feed.partitions : [];
    },
  };
}

/** @param {string | URL} server `host:port`, or a URL, whose path is kept for the sake of reverse proxies. */
function socketUrl(server) {
  const text = String(server);
  const page = globalThis.location;
  const scheme = page?.protocol === "https:" ? "https" : "http";
  const url = new URL(/^\/|:\/\//.test(text) ? text : `${scheme}://${text}`, page?.href);
  if (!/^(http|ws)s?:$/.test(url.protocol)) {
    throw new TypeError(`Give a server's address, such as http://localhost:8080, not ${text}`);
  }
  return `${url.protocol.replace("http", "ws")}//${url.host}${url.pathname.replace(/(\/v1\/ws)?\/?$/, "")}/v1/ws`;
}

/**
 * Adds event listeners where their targets exist, and gives a function that removes them.
 * @param {[Partial<EventTarget> | undefined, string, () => void][]} listeners
 */
function listen(listeners) {
  for (const [target, type, listener] of listeners) target?.addEventListener?.(type, listener);
  return () => {
    for (const [target, type, listener] of listeners) target?.removeEventListener?.(type, listener);
  };
}

/**
 * Partly random, so that the pages of a restarted server do not all return together.
 * @param {number} failures
 */
function backoffMs(failures) {
  return Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
}

/** `crypto.randomUUID` is missing from pages that are served over plain HTTP. */
function randomKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(36)).join("-");
}

/**
 * Lets a record that was read be produced again. Any other `id` is a mistake, for the server to name.
 * @param {NewRecord} record
 */
function withoutId(record) {
  return record instanceof Object && "offset" in record ? { ...record, id: undefined } : record;
}

/**
 * @param {From | null | undefined} from
 * @returns {from is Cursor}
 */
function isCursor(from) {
  return typeof from === "object" && from !== null && "offsets" in from;
}

/**
 * @param {Offsets} offsets
 * @returns {[partition: number, offset: number][]}
 */
function entries(offsets) {
  return Object.entries(offsets).map(([partition, offset]) => [Number(partition), offset]);
}

/** @param {Iterable<number>} numbers */
function ascending(numbers) {
  return [...numbers].sort((a, b) => a - b);
}

/**
 * A misspelt `group` or `filter` would otherwise change what a page reads, in silence.
 * @param {object} options
 * @param {string} known Names with spaces between them.
 */
function refuseUnknown(options, known) {
  const unknown = Object.keys(options).find((name) => !known.split(" ").includes(name));
  if (unknown) throw new TypeError(`Unknown option ${unknown}; the options are: ${known}`);
}

/**
 * @param {string} option
 * @param {number} value
 */
function wholeNumber(option, value, most = 2 ** 31 - 1) {
  if (Number.isInteger(value) && value >= 1 && value <= most) return value;
  throw new RangeError(`${option} must be a whole number from 1 to ${most}, not ${value}`);
}

/** @param {Frame} frame */
function errorOf({ code, message, retryable }) {
  return new MillraceError(code, message, retryable);
}

/** @param {string} message */
function unavailable(message) {
  return new MillraceError("unavailable", message, true);
}

/**
 * @param {Produce} call
 * @param {number} mostBytes
 */
function tooLarge(call, mostBytes) {
  return new MillraceError("too_large", `These records take ${call.bytes} bytes, and one call may take ${mostBytes}`);
}
