/** @import { Frame } from "./frames.js" */
/** @import { Link } from "./link.js" */
/** @import { ClientOptions } from "./types.js" */
import { errorOf } from "./frames.js";
import { FIRST_RETRY_MS } from "./timing.js";

/** Presents a token on each socket, and a fresh one when half of its life has passed. */
export class Credentials {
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
