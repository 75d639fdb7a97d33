// The newest records, newest first, as they come.
/** @import { Status } from "../../millrace.js" */
/** @import { List, Search } from "./browser.js" */
import { messageOf, openSocket } from "../app/api.js";
import { hereWith, NO_DRAWER } from "../app/links.js";
import { h, patch } from "../ui/dom.js";
import { count, plural } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badge, button, empty, loading, muted } from "../ui/parts.js";
import { MOST_LINES, Recent } from "./recent.js";
import { gapText, rowOf } from "./rows.js";
import { Tail } from "./tail.js";

const PAINT_MS = 250;

/**
 * @param {Search} search
 * @param {List} list
 * @param {AbortSignal} signal
 */
export function showLive(search, list, signal) {
  /** @type {HTMLElement[]} */
  let lines = [];
  const recent = new Recent();
  /** @type {AbortController | null} */
  let running = null;
  /** @type {Status} */
  let link = "connecting";
  let readError = "";
  let [skipped, hasBacklog, isAllSearched, isChanged, hasFailed] = [0, false, false, true, false];

  const client = openSocket(signal, (status) => {
    link = status;
    isChanged = true;
  });
  const tail = new Tail(client, search, {
    round: (ends) => recent.beginRound(ends),
    record(record) {
      recent.add(rowOf(record));
      isChanged = true;
    },
    left({ since, unread, oldest }) {
      [hasBacklog, isChanged] = [true, true];
      if (!since) isAllSearched = unread === 0;
      if (!since || unread === 0) return;
      skipped += unread;
      recent.addNote(`Skipped ${plural(unread, "record")} here to stay live.`, since, oldest?.timestamp);
    },
    gap(gap, position) {
      recent.addNote(gapText(gap), position);
      isChanged = true;
    },
    held(cause) {
      const was = readError;
      readError = cause ? `The topic cannot be read just now. ${messageOf(cause)}` : "";
      isChanged ||= readError !== was;
    },
  });

  const paint = () => {
    if (!isChanged || hasFailed) return;
    isChanged = false;
    if (running) lines = recent.lines();
    const state = !running ? badge("plain", "Paused") : linkBadge(link, readError);
    const toggle = running
      ? button([icon("pause"), "Pause"], pause, { id: "pause" })
      : button([icon("play"), "Resume"], resume, { id: "pause" });
    const skips = skipped > 0 && badge("warn", `${count(skipped)} skipped`, "The topic is too fast to show whole");
    const hasOlder = hasBacklog && (!isAllSearched || lines.length === MOST_LINES);
    const older = hasOlder && h("a", { href: hereWith({ ...NO_DRAWER, from: "newest" }) }, "Page back");
    const extent = muted(`Newest first, up to ${MOST_LINES}`, older && [". ", older]);
    patch(list.status, h("span", { role: "status" }, state), extent, skips, toggle);
    const waiting = loading(readError || (search.filter ? "Searching…" : undefined));
    list.show(lines, hasBacklog ? nothingYet(search, isAllSearched) : running && waiting);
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

/** @type {(search: Search, isAllSearched: boolean) => HTMLElement} */
function nothingYet({ filter }, isAllSearched) {
  if (!filter) return empty("No records yet", "They appear here as they are written.");
  if (isAllSearched) return empty("No record matches", "New ones that do will appear here.");
  const searchAll = h("a", { href: hereWith({ from: "earliest" }) }, "Search from the oldest record");
  return empty("No recent record matches", "New ones that do will appear here.", searchAll);
}
