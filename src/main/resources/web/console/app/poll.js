// Keeps a page's figures fresh, and says so when they are not.
import { h, patch } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { changes, messageOf, node, passes } from "./api.js";

const INTERVAL_MS = 2000;
/** A rate needs two samples, so the second comes early. */
const FIRST_INTERVAL_MS = 700;
/** A node that hangs refuses nothing, and its request takes long to time out. */
const SLOW_MS = 5000;
const NO_MAJORITY = "This node cannot reach a majority of the cluster. What it shows may be out of date.";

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
  document.addEventListener("visibilitychange", () => wake.abort(), { signal });
  /** @param {string} cause */
  const warnStale = (cause) => warn(`${cause.replace(/\.?$/, ".")} These figures are from ${clock(shownAt)}.`);
  for (let round = 0; !signal.aborted; round++) {
    wake = new AbortController();
    if (round === 0 || !document.hidden) {
      const slow = setTimeout(() => shownAt && !signal.aborted && warnStale("The broker is not answering"), SLOW_MS);
      const [outcome] = await Promise.allSettled([load()]);
      clearTimeout(slow);
      if (signal.aborted) return;
      if (outcome.status === "fulfilled") {
        shownAt = Date.now();
        warn(node.lacksMajority ? NO_MAJORITY : null, false);
        show(outcome.value);
      } else if (shownAt && passes(outcome.reason)) {
        warnStale(messageOf(outcome.reason));
      } else {
        shownAt = 0;
        warn(node.lacksMajority ? NO_MAJORITY : null, false);
        fail(outcome.reason);
      }
    }
    await sleep(round === 0 ? FIRST_INTERVAL_MS : INTERVAL_MS, wake.signal);
  }
}

/**
 * @param {string | null} text
 * @param {boolean} [isOld] Whether the page shows an earlier answer.
 */
export function warn(text, isOld = text !== null) {
  const banner = /** @type {HTMLElement} */ (document.getElementById("trouble"));
  patch(banner, text && h("p", {}, h("span", { class: "spinner" }), `${text} Trying again…`));
  document.body.classList.toggle("stale", isOld);
}
