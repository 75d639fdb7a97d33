/** @import { Frame } from "./frames.js" */
/** @import { ClientOptions, Status } from "./types.js" */
import { Credentials } from "./credentials.js";
import { MillraceError } from "./error.js";
import { errorOf, parseFrame } from "./frames.js";
import { wholeNumber } from "./options.js";
import { backoffMs, Timer } from "./timing.js";

const DEFAULT_DEAD_LINK_MS = 10_000;
const TICKS_UNTIL_PING = 2;
const TICKS_UNTIL_DEAD = 4;

/** @typedef {{ onConnected(): void, onDisconnected(): void, fail(error: unknown): void }} ConnectionListener */

/** Keeps one WebSocket open to one of the servers. */
export class Connection {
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
  #listeners;
  #onStatus;
  #tickMs;
  #WebSocket;
  #credentials;

  /**
   * @param {string[]} urls
   * @param {ClientOptions} options
   * @param {() => ConnectionListener[]} listeners Notified when the connection opens or is lost.
   */
  constructor(urls, options, listeners) {
    this.#WebSocket = options.WebSocket ?? globalThis.WebSocket;
    if (!this.#WebSocket) throw new TypeError("This runtime has no WebSocket; pass one as the WebSocket option");
    if (urls.length === 0) throw new TypeError("Give at least one server");
    this.#urls = urls;
    this.#listeners = listeners;
    this.#onStatus = options.onStatus;
    this.#tickMs = wholeNumber("deadLinkMs", options.deadLinkMs ?? DEFAULT_DEAD_LINK_MS) / TICKS_UNTIL_DEAD;
    this.#credentials = new Credentials(this, options.token);
    this.#open();
  }

  get isConnected() {
    return this.status === "connected";
  }

  /**
   * Gives a new id, whose responses go to `onFrame` until it is forgotten or the connection drops.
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
   * Sends a frame that has one response, which never comes if the connection drops first.
   * @param {object} frame
   * @param {(frame: Frame) => void} onResponse
   */
  request(frame, onResponse) {
    const id = this.route((response) => {
      if (!["hello", "authenticated", "got", "error"].includes(response.op)) return;
      this.forget(id);
      onResponse(response);
    });
    this.send({ ...frame, id });
  }

  /**
   * Closes this socket, and tries the next server after a back-off.
   * @param {unknown} cause
   */
  drop(cause) {
    if (!this.#socket) return;
    this.#discardSocket();
    const wasConnected = this.isConnected;
    this.#tryNextLater(cause);
    if (wasConnected) for (const listener of this.#listeners()) listener.onDisconnected();
  }

  /**
   * Fails all that is under way, with an error that a retry cannot mend.
   * @param {MillraceError} error
   */
  failAll(error) {
    this.drop(error);
    for (const listener of this.#listeners()) listener.fail(error);
  }

  retryNow() {
    if (this.#retry.isSet) this.#reopen();
  }

  close() {
    if (this.status === "closed") return;
    this.#retry.clear();
    this.#discardSocket();
    this.#setStatus("closed");
    for (const listener of this.#listeners()) listener.onDisconnected();
  }

  /** @param {unknown} cause */
  #tryNextLater(cause) {
    this.#urlIndex = (this.#urlIndex + 1) % this.#urls.length;
    const fullRounds = Math.floor(this.#failures++ / this.#urls.length);
    this.#retry.set(backoffMs(fullRounds), () => this.#reopen());
    this.#setStatus(this.status === "connecting" ? "connecting" : "reconnecting", cause);
  }

  /** Making a socket can throw, as for a ws: address on an HTTPS page, and here no caller would hear of it. */
  #reopen() {
    try {
      this.#open();
    } catch (cause) {
      this.#tryNextLater(cause);
    }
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
      this.request({ op: "hello" }, (response) => this.#onHello(response));
    };
    socket.onmessage = (event) => this.#receive(event.data);
    socket.onerror = (event) => (problem = /** @type {ErrorEvent} */ (event).message || problem);
    socket.onclose = (event) => this.drop(unavailable(`No link to ${url}: ${event.reason || problem}`));
    this.#socket = socket;
    this.#silentTicks = 0;
    this.#heartbeat.set(this.#tickMs, () => this.#tick());
  }

  /** @param {Frame} hello */
  #onHello(hello) {
    this.limits = hello.limits ?? {};
    this.#credentials.authenticate(hello, () => {
      this.#setStatus("connected");
      for (const listener of this.#listeners()) if (this.isConnected) listener.onConnected();
    });
  }

  /** @param {unknown} data */
  #receive(data) {
    this.#silentTicks = 0;
    if (typeof data !== "string") return;
    /** @type {Frame | null} */
    let frame;
    try {
      frame = parseFrame(data);
    } catch (cause) {
      // Reading on could skip the records that it held.
      this.drop(cause);
      return;
    }
    // An error without an id means that the socket's token has run out, whatever this machine's clock says.
    const hasExpired = frame?.code === "unauthorized" && (!frame.id || this.#credentials.isOverdue);
    if (frame && hasExpired && this.isConnected) this.drop(errorOf(frame));
    else if (frame) this.#routes.get(frame.id)?.(frame);
  }

  /** Counts ticks rather than time, so that a throttled or busy page does not time out from its own delay. */
  #tick() {
    this.#heartbeat.set(this.#tickMs, () => this.#tick());
    if (++this.#silentTicks >= TICKS_UNTIL_DEAD) {
      this.drop(unavailable(`No answer from ${this.#urls[this.#urlIndex]}`));
    } else if (this.isConnected) {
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
    // On a dead connection, the `ws` package's close() would keep the process alive for half a minute.
    if (socket.terminate && this.#silentTicks >= TICKS_UNTIL_DEAD) socket.terminate();
    else socket.close();
  }

  /**
   * @param {Status} status
   * @param {unknown} [cause]
   */
  #setStatus(status, cause) {
    this.status = status;
    // Later, so that whatever the callback does or throws finds the connection in order.
    queueMicrotask(() => this.#onStatus?.(status, cause));
  }
}

/** @param {string} message */
function unavailable(message) {
  return new MillraceError("unavailable", message, true);
}
