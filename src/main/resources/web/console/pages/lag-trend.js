// How a group's lag develops, and when it will be gone.
/** @import { Group } from "../app/types.js" */
/** @import { Tone } from "../ui/parts.js" */
import { series } from "../app/history.js";
import { duration, sum } from "../ui/format.js";

/** Kafka clients commit every 5 s, so a shorter view would only show that rhythm. */
export const TREND_MS = 30_000;
export const COMMIT_MS = 6000;

/** @param {string} name */
export const lagTrendOf = (name) => ({
  lag: series("lag", name),
  read: series("read", name),
  written: series("ends", name),
  partitions: series("partitions", name),
});

/** @param {Group} group */
export function recordLag({ name, lag, offsets }, atMs = Date.now()) {
  const trend = lagTrendOf(name);
  const counted = offsets.filter((each) => each.lag !== undefined);
  // Totals over other partitions than before, or across an offset reset, would make a false rate.
  const isComparable = (trend.partitions.points.at(-1)?.[1] ?? counted.length) === counted.length;
  const ends = lag !== null && counted.length > 0 && isComparable ? sum(counted, (each) => each.end) : null;
  const read = ends === null || lag === null ? null : ends - lag;
  const hasMoved = read !== null && read < (trend.read.points.at(-1)?.[1] ?? 0);
  trend.partitions.add(counted.length, atMs);
  trend.lag.add(lag, atMs);
  trend.written.add(ends, atMs);
  trend.read.add(hasMoved ? null : read, atMs);
}

/**
 * @param {Group} group
 * @returns {{ tone: Tone, text: string }}
 */
export function catchUpEstimate({ name, lag, members, offsets }) {
  if (lag === null) return { tone: "warn", text: "Unknown" };
  const uncounted = offsets.filter((each) => each.lag === undefined);
  if (uncounted.length === offsets.length) return { tone: "plain", text: "No commits yet" };
  // Many clients never commit in a partition that has given them nothing.
  if (lag === 0 && uncounted.some((each) => each.end !== each.start)) return { tone: "plain", text: "Commits missing" };
  if (lag === 0) return { tone: "good", text: "Caught up" };
  const trend = lagTrendOf(name);
  const [read, written] = [trend.read.rate(TREND_MS), trend.written.rate(TREND_MS)];
  if (members.length === 0) return { tone: "plain", text: "No readers" };
  const watchedMs = trend.read.knownForMs();
  if (read === null || written === null || (read <= written && watchedMs < COMMIT_MS)) {
    return { tone: "plain", text: "Measuring…" };
  }
  if (read === 0) return { tone: "bad", text: "Stalled" };
  if (lag <= (Math.min(read, written) * COMMIT_MS) / 1000) return { tone: "good", text: "Keeping up" };
  if (read <= written) return { tone: "warn", text: "Not catching up" };
  return { tone: "info", text: duration(Math.ceil(lag / (read - written)) * 1000) };
}
