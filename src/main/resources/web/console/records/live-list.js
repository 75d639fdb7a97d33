// The newest records, newest first, as they come.
/** @import { Status } from "../../millrace.js" */
/** @import { Row } from "./rows.js" */
/** @import { List, Search } from "./browser.js" */
import { messageOf, openSocket } from "../app/api.js";
import { hereWith } from "../app/links.js";
import { h, patch } from "../ui/dom.js";
import { count, plural } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badge, button, empty, loading, muted } from "../ui/parts.js";
import { gapLine, interleave, noteLine, recordLine, rowOf } from "./rows.js";
import { Tail } from "./tail.js";

const MOST_LINES = 100;
const PAINT_MS = 250;
/** What was there at the start is put in order as a whole, unless it takes longer than this to come. */
const BACKLOG_MS = 1500;

/**
 * @param {Search} search
 * @param {List} list
 * @param {AbortSignal} signal
 */
export function showLive(search, list, signal) {
  /** @type {HTMLElement[]} */
  let lines = [];
  /** @type {Row[]} */
  let fresh = [];
  /** @type {AbortController | null} */
  let running = null;
  /** @type {Status} */
  let link = "connecting";
  let readError = "";
  let [skipped, isCaughtUp, isChanged, hasFailed] = [0, false, true, false];
  const startMs = performance.now();

  /** @param {HTMLElement[]} notes */
  const takeFresh = (...notes) => {
    const newest = interleave(fresh).slice(-MOST_LINES).reverse();
    lines = [...notes, ...newest.map(recordLine), ...lines].slice(0, MOST_LINES);
    fresh = [];
    isChanged = true;
  };

  const client = openSocket(signal, (status) => {
    link = status;
    isChanged = true;
  });
  const tail = new Tail(client, search, {
    record: (record) => void fresh.push(rowOf(record)),
    skipped(offsets) {
      skipped += offsets;
      takeFresh(noteLine(`Skipped ${plural(offsets, "record")} here to stay live.`));
    },
    // Only the start can lie before the oldest record, and that is no loss.
    gap: (gap) => isCaughtUp && takeFresh(gapLine(gap)),
    held(cause) {
      const was = readError;
      readError = cause ? `The topic cannot be read just now. ${messageOf(cause)}` : "";
      isChanged ||= readError !== was;
    },
    caughtUp() {
      isCaughtUp = true;
      takeFresh();
    },
  });

  const paint = () => {
    if (running && fresh.length > 0 && (isCaughtUp || performance.now() - startMs > BACKLOG_MS)) takeFresh();
    if (!isChanged || hasFailed) return;
    isChanged = false;
    const state = !running ? badge("plain", "Paused") : linkBadge(link, readError);
    const toggle = running
      ? button([icon("pause"), "Pause"], pause, { id: "pause" })
      : button([icon("play"), "Resume"], resume, { id: "pause" });
    const skips = skipped > 0 && badge("warn", `${count(skipped)} skipped`, "The topic is too fast to show whole");
    patch(list.status, h("span", { role: "status" }, state), muted(`Newest first, up to ${MOST_LINES}`), skips, toggle);
    list.show(lines, isCaughtUp ? nothingYet(search) : running && loading(readError || undefined));
  };

  const resume = () => {
    running = new AbortController();
    tail.run(AbortSignal.any([signal, running.signal])).catch((error) => {
      hasFailed = true;
      list.fail(error);
    });
    isChanged = true;
    paint();
  };

  const pause = () => {
    running?.abort();
    running = null;
    isChanged = true;
    paint();
  };

  // A line that is being read or chosen must not move.
  list.onTouch(pause);
  const painter = setInterval(paint, PAINT_MS);
  signal.addEventListener("abort", () => clearInterval(painter));
  resume();
}

/** @type {(link: Status, readError: string) => HTMLElement} */
export function linkBadge(link, readError) {
  if (link === "connected" && readError) return badge("warn", "Waiting…", readError);
  if (link === "connected") return badge("good", [h("span", { class: "pulse" }), "Live"]);
  return link === "connecting" ? badge("plain", "Connecting…") : badge("warn", "Reconnecting…");
}

/** @param {Search} search */
function nothingYet({ filter }) {
  if (!filter) return empty("No records yet", "They appear here as they are written.");
  const searchAll = h("a", { href: hereWith({ from: "earliest" }) }, "Search from the oldest record");
  return empty("No recent record matches", "New ones that do will appear here.", searchAll);
}
