// Keeps a page's figures fresh, and says so when they are not.
import { h, patch } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { changes, messageOf, passes } from "./api.js";

const INTERVAL_MS = 2000;
/** A rate needs two samples, so the second comes early. */
const FIRST_INTERVAL_MS = 700;

/**
 * Resolves after the time, or as soon as the signal aborts.
 * @param {number} ms
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function sleep(ms, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", wake);
  });
}

/**
 * Loads and shows until the signal aborts, one request at a time, and not while the tab is hidden.
 * @template T
 * @param {AbortSignal} signal
 * @param {object} steps
 * @param {() => Promise<T>} steps.load
 * @param {(loaded: T) => void} steps.show
 * @param {(error: unknown) => void} steps.fail Not called for a retryable error while older data is shown.
 */
export async function poll(signal, { load, show, fail }) {
  let shownAt = 0;
  let wake = new AbortController();
  // What the user has just done shows at once.
  changes.addEventListener("change", () => setTimeout(() => wake.abort()), { signal });
  signal.addEventListener("abort", () => wake.abort());
  for (let round = 0; !signal.aborted; round++) {
    wake = new AbortController();
    if (round === 0 || !document.hidden) {
      const [outcome] = await Promise.allSettled([load()]);
      if (signal.aborted) return;
      if (outcome.status === "fulfilled") {
        shownAt = Date.now();
        warn(null);
        show(outcome.value);
      } else if (shownAt && passes(outcome.reason)) {
        warn(`${messageOf(outcome.reason).replace(/\.?$/, ".")} These figures are from ${clock(shownAt)}.`);
      } else {
        shownAt = 0;
        warn(null);
        fail(outcome.reason);
      }
    }
    await sleep(round === 0 ? FIRST_INTERVAL_MS : INTERVAL_MS, wake.signal);
  }
}

/** @param {string | null} text */
export function warn(text) {
  const banner = /** @type {HTMLElement} */ (document.getElementById("trouble"));
  patch(banner, text && h("p", {}, h("span", { class: "spinner" }), `${text} Trying again…`));
  document.body.classList.toggle("stale", text !== null);
}
