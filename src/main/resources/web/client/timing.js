export const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 5_000;

/** A timeout that replaces its earlier setting. */
export class Timer {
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

/**
 * Has jitter, so that the pages of a restarted server do not all return together.
 * @param {number} failures
 */
export function backoffMs(failures) {
  return Math.min(FIRST_RETRY_MS * 2 ** failures, MAX_RETRY_MS) * (0.5 + Math.random() / 2);
}
