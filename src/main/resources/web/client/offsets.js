/** @import { Cursor, From, Offsets } from "./types.js" */

/**
 * @param {From | null | undefined} from
 * @returns {from is Cursor}
 */
export function isCursor(from) {
  return typeof from === "object" && from !== null && "offsets" in from;
}

/**
 * Whether reading from there gives a view. A cursor that 0.1.0 saved in mid-snapshot has `snapshotEnds`.
 * @param {From | null | undefined} from
 */
export function startsView(from) {
  return from === "snapshot" || (isCursor(from) && (Boolean(from.view) || "snapshotEnds" in from));
}

/**
 * @param {Offsets} offsets
 * @returns {[partition: number, offset: number][]}
 */
export function entries(offsets) {
  return Object.entries(offsets).map(([partition, offset]) => [Number(partition), offset]);
}

/** @param {Iterable<number>} numbers */
export function ascending(numbers) {
  return [...numbers].sort((a, b) => a - b);
}
